import { InputNumber, Select, Space, type SelectProps } from 'antd';
import { useState } from 'react';
import { timeUnits } from '../i18n/format';
import { translate } from '../i18n/translate';

const t = translate({ unit: ['Unit', '单位'] });

/** What Form.Item gives its control. */
interface Control {
  id?: string;
  value?: number | string;
  onChange?: (value?: number) => void;
  placeholder?: string;
}

/** A whole number of the smallest unit, typed in any unit. Empty is 0. */
function UnitInput({ value, onChange, units, usual, ...props }: Control & { units: typeof timeUnits; usual: number }) {
  const amount = Number(value ?? 0);
  const [unit, setUnit] = useState(
    () => (amount ? units.find((unit) => amount % unit.value === 0)?.value : undefined) ?? usual,
  );
  const changeUnit = (next: number) => {
    setUnit(next);
    onChange?.(Math.round((amount / unit) * next));
  };
  return (
    <Space.Compact block>
      <InputNumber
        {...props}
        min={0}
        style={{ flex: 1 }}
        value={amount ? Number((amount / unit).toFixed(4)) : null}
        onChange={(count) => onChange?.(Math.round((count ?? 0) * unit))}
      />
      <Select aria-label={t.unit} style={{ width: 80 }} options={units} value={unit} onChange={changeUnit} />
    </Space.Compact>
  );
}

export function DurationInput(props: Control) {
  return <UnitInput {...props} units={timeUnits} usual={60} />;
}

const byteUnits = [
  { value: 2 ** 30, label: 'GB' },
  { value: 2 ** 20, label: 'MB' },
  { value: 2 ** 10, label: 'KB' },
  { value: 1, label: 'B' },
];

export function BytesInput(props: Control) {
  return <UnitInput {...props} units={byteUnits} usual={2 ** 20} />;
}

/** A share from 0 to 1, typed as a percentage. */
export function PercentInput({ value, onChange, ...props }: Control) {
  return (
    <InputNumber
      {...props}
      suffix="%"
      min={0}
      max={100}
      value={value === undefined ? null : Number((Number(value) * 100).toFixed(4))}
      onChange={(percent) => onChange?.(percent === null ? undefined : percent / 100)}
    />
  );
}

/** A limit for which the API's 0 means none, which shows as the placeholder. */
export function LimitInput({ value, onChange, ...props }: Control) {
  return (
    <InputNumber
      {...props}
      min={0}
      precision={0}
      value={Number(value) || null}
      onChange={(limit) => onChange?.(limit ?? 0)}
    />
  );
}

const zones = [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])].map((value) => ({ value }));

export function TimeZoneSelect(props: SelectProps) {
  return <Select showSearch options={zones} {...props} />;
}
