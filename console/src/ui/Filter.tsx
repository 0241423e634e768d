import { Input, Select, type SelectProps } from 'antd';
import type { CSSProperties } from 'react';
import { useFilters } from './useFilters';
import { useAccountOptions } from './AccountSelect';
import { words } from '../i18n/words';

interface Props {
  name: string;
  label: string;
}

export function SelectFilter({ name, label, options }: Props & Pick<SelectProps, 'options'>) {
  const [filters, setFilters] = useFilters();
  return (
    <Select<string>
      className="filter"
      allowClear
      showSearch={{ optionFilterProp: 'label' }}
      popupMatchSelectWidth={false}
      aria-label={label}
      placeholder={label}
      options={options}
      value={filters[name]}
      onChange={(value) => setFilters({ [name]: value })}
    />
  );
}

export function AccountFilter() {
  return <SelectFilter name="account" label={words.account} options={useAccountOptions()} />;
}

export function TextFilter({ name, label, style }: Props & { style?: CSSProperties }) {
  const [filters, setFilters] = useFilters();
  return (
    <Input.Search
      key={filters[name]}
      className="filter"
      style={style}
      allowClear
      aria-label={label}
      placeholder={label}
      defaultValue={filters[name]}
      onSearch={(value) => setFilters({ [name]: value.trim() })}
    />
  );
}
