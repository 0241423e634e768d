import { PlusOutlined } from '@ant-design/icons';
import { Button } from 'antd';
import { useCan, type Method } from '../session/caller';

export function AddButton({ method, ...props }: { method: Method; onClick: () => void; children: string }) {
  return useCan()(method) && <Button type="primary" icon={<PlusOutlined aria-hidden />} {...props} />;
}
