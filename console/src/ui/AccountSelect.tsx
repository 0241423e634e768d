import { Select, type SelectProps } from 'antd';
import { useAccounts } from '../api/queries';

export const useAccountOptions = () => useAccounts().data?.map(({ id }) => ({ value: id, label: id }));

export function AccountSelect(props: SelectProps) {
  return <Select allowClear showSearch options={useAccountOptions()} {...props} />;
}
