import { Modal } from 'antd';
import { translate } from '../i18n/translate';
import { useReturnFocus } from '../ui/useReturnFocus';
import { AccountTest } from './AccountTest';

const t = translate({ title: (id: string) => [`Test ${id}`, `测试 ${id}`] });

export function TestDialog({ id, onClose }: { id: string; onClose: () => void }) {
  useReturnFocus();
  return (
    <Modal open width={640} title={t.title(id)} footer={null} onCancel={onClose}>
      <AccountTest account={() => Promise.resolve({ id })} />
    </Modal>
  );
}
