import { Form, Input } from 'antd';
import { api, unwrap } from '../api/client';
import { FormDialog } from '../ui/FormDialog';
import { t } from './words';

export function HandleDialog({ ids, onClose }: { ids: string[]; onClose: () => void }) {
  return (
    <FormDialog<{ note?: string }>
      title={ids.length > 1 ? t.handleSelected(ids.length) : t.alert(ids.join())}
      okText={t.handle}
      doneText={t.marked}
      onClose={onClose}
      submit={({ note }) => unwrap(api.POST('/v1/polling-failure-alerts:batchHandle', { body: { ids, note } }))}
    >
      <Form.Item name="note" label={t.note}>
        <Input.TextArea autoFocus rows={3} />
      </Form.Item>
    </FormDialog>
  );
}
