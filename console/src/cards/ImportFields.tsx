import { Checkbox, Flex, Form, Input, Select } from 'antd';
import type { ImportOptions } from '../api/files';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { AccountSelect } from '../ui/AccountSelect';
import { TimeZoneSelect } from '../ui/inputs';

const t = translate({
  fromFile: ['As in the file', '以文件为准'],
  encoding: ['Encoding', '文件编码'],
  timeZone: ['Time zone', '时区'],
  accountZone: ['The account’s', '同账户'],
  iccidHeader: ['ICCID column’s header', 'ICCID 列的表头'],
  recognised: ['Recognised by itself', '自动识别'],
  skip: ['Skip bad rows', '跳过错误行'],
  move: ['Let cards change account', '允许卡变更账户'],
});

const encodings = [
  { value: '', label: 'UTF-8 / UTF-16' },
  { value: 'gbk', label: 'GBK' },
  { value: 'gb18030', label: 'GB18030' },
  { value: 'big5', label: 'Big5' },
  { value: 'shift_jis', label: 'Shift JIS' },
  { value: 'euc-kr', label: 'EUC-KR' },
  { value: 'windows-1252', label: 'Windows-1252' },
  { value: 'windows-1251', label: 'Windows-1251' },
];

interface Props {
  options: ImportOptions;
  disabled: boolean;
  onChange: (options: ImportOptions) => void;
}

export function ImportFields({ options, disabled, onChange }: Props) {
  const set = (change: ImportOptions) => onChange({ ...options, ...change });
  const nameIccidColumn = (header: string) => {
    const others = Object.entries(options.columns ?? {}).filter(([, field]) => field !== 'iccid');
    set({ columns: { ...Object.fromEntries(others), ...(header && { [header]: 'iccid' }) } });
  };
  return (
    <Form layout="vertical" disabled={disabled}>
      <div className="fields" style={{ gridTemplateColumns: 'repeat(4, minmax(0, 1fr))' }}>
        <Form.Item label={words.account} htmlFor="import-account">
          <AccountSelect
            id="import-account"
            placeholder={t.fromFile}
            value={options.account}
            onChange={(account?: string) => set({ account })}
          />
        </Form.Item>
        <Form.Item label={t.encoding} htmlFor="import-encoding">
          <Select
            id="import-encoding"
            options={encodings}
            value={options.encoding ?? ''}
            onChange={(encoding) => set({ encoding, columns: {} })}
          />
        </Form.Item>
        <Form.Item label={t.timeZone} htmlFor="import-zone">
          <TimeZoneSelect
            id="import-zone"
            allowClear
            placeholder={t.accountZone}
            value={options.time_zone}
            onChange={(time_zone?: string) => set({ time_zone })}
          />
        </Form.Item>
        <Form.Item label={t.iccidHeader} htmlFor="import-header">
          <Input
            id="import-header"
            placeholder={t.recognised}
            onBlur={(event) => nameIccidColumn(event.target.value.trim())}
            onPressEnter={(event) => nameIccidColumn(event.currentTarget.value.trim())}
          />
        </Form.Item>
      </div>
      <Flex gap={16}>
        <Checkbox checked={options.skip_bad_rows} onChange={(event) => set({ skip_bad_rows: event.target.checked })}>
          {t.skip}
        </Checkbox>
        <Checkbox checked={options.allow_move} onChange={(event) => set({ allow_move: event.target.checked })}>
          {t.move}
        </Checkbox>
      </Flex>
    </Form>
  );
}
