import { Form, Input, Select } from 'antd';
import { api, unwrap, type Schema } from '../api/client';
import { eventTypes } from '../i18n/enums';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { AccountSelect } from '../ui/AccountSelect';
import { FormDialog } from '../ui/FormDialog';

const t = translate({
  add: ['Add webhook', '添加 Webhook'],
  edit: ['Edit webhook', '编辑 Webhook'],
  events: ['Events', '事件'],
  allEvents: ['All events', '全部事件'],
});

type Webhook = Schema['Webhook'];

export function WebhookDialog({
  webhook,
  onSecret,
  onClose,
}: {
  webhook: Webhook;
  onSecret: (secret?: string) => void;
  onClose: () => void;
}) {
  const { id } = webhook;
  const save = async ({ url, types = [], account = '' }: Webhook) => {
    const body = { url, types, account };
    if (id)
      await unwrap(
        api.PATCH('/v1/webhooks/{id}', { params: { path: { id } }, body: { ...body, all_types: types.length === 0 } }),
      );
    else onSecret((await unwrap(api.POST('/v1/webhooks', { body }))).secret);
  };
  return (
    <FormDialog
      title={id ? t.edit : t.add}
      initial={{ ...webhook, account: webhook.account || undefined }}
      submit={save}
      onClose={onClose}
    >
      <Form.Item name="url" label="URL" rules={[{ required: true }]}>
        <Input autoFocus placeholder="https://" />
      </Form.Item>
      <Form.Item name="types" label={t.events}>
        <Select mode="multiple" showSearch={false} allowClear placeholder={t.allEvents} options={eventTypes.options} />
      </Form.Item>
      <Form.Item name="account" label={words.account}>
        <AccountSelect placeholder={words.allAccounts} />
      </Form.Item>
    </FormDialog>
  );
}
