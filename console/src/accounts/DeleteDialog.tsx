import { Checkbox, Form } from 'antd';
import { api, unwrap } from '../api/client';
import { useAccountStats } from '../api/queries';
import { number } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { FormDialog } from '../ui/FormDialog';

const t = translate({
  effect: [
    'Its credentials and settings are lost. Nothing changes at the carrier.',
    '其凭据和设置将被删除，运营商侧不受影响。',
  ],
  force: (count: string) => [`Delete its ${count} cards too`, `同时删除其 ${count} 张卡`],
  deleted: ['Deleted', '已删除'],
});

export function DeleteDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const cards = Number(useAccountStats(id)?.cards);
  return (
    <FormDialog<{ force?: boolean }>
      danger
      title={words.confirmDelete(id)}
      okText={words.delete}
      doneText={t.deleted}
      onClose={onClose}
      submit={(query) => unwrap(api.DELETE('/v1/carrier-accounts/{id}', { params: { path: { id }, query } }))}
    >
      <p>{t.effect}</p>
      {cards > 0 && (
        <Form.Item name="force" valuePropName="checked">
          <Checkbox>{t.force(number(cards))}</Checkbox>
        </Form.Item>
      )}
    </FormDialog>
  );
}
