import { Form, Input, Switch } from 'antd';
import { useNavigate } from 'react-router';
import { api, unwrap, type Card, type Schema } from '../api/client';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { FormDialog } from '../ui/FormDialog';
import { BytesInput } from '../ui/inputs';
import { RowAction } from '../ui/RowAction';

const t = translate({
  title: ['Edit card', '编辑卡'],
  limit: ['Usage limit in a cycle', '每账期流量上限'],
  polling: ['Polling', '轮询'],
  deleteCard: ['Delete this card', '删除此卡'],
  deleteEffect: ['simpoll forgets it. Nothing changes at the carrier.', 'simpoll 将不再记录此卡，运营商侧不受影响。'],
});

export function EditCardDialog({ card, onClose }: { card: Card; onClose: () => void }) {
  const navigate = useNavigate();
  const { iccid = '' } = card;
  const params = { path: { iccid } };
  const remove = async () => {
    await unwrap(api.DELETE('/v1/iot-cards/{iccid}', { params }));
    await navigate('/cards');
  };
  return (
    <FormDialog<Schema['UpdateCardBody']>
      title={t.title}
      initial={card}
      onClose={onClose}
      submit={(body) => unwrap(api.PATCH('/v1/iot-cards/{iccid}', { params, body }))}
    >
      <div className="fields">
        <Form.Item name="msisdn" label="MSISDN">
          <Input />
        </Form.Item>
        <Form.Item name="category" label={words.category}>
          <Input />
        </Form.Item>
        <Form.Item name="usage_limit_bytes" label={t.limit}>
          <BytesInput placeholder={words.noLimit} />
        </Form.Item>
        <Form.Item name="polling_enabled" label={t.polling}>
          <Switch />
        </Form.Item>
      </div>
      <RowAction
        method="DeleteCard"
        danger
        label={t.deleteCard}
        question={words.confirmDelete(iccid)}
        consequence={t.deleteEffect}
        run={remove}
      />
    </FormDialog>
  );
}
