import { Form, Input, InputNumber, Select } from 'antd';
import { api, unwrap, type Schema } from '../api/client';
import { cardConditions } from '../i18n/enums';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { AccountSelect } from '../ui/AccountSelect';
import { FormDialog } from '../ui/FormDialog';
import { DurationInput } from '../ui/inputs';
import { ConfigPreview } from './ConfigPreview';
import { intervals } from './intervals';

const t = translate({
  add: ['Add config', '添加配置'],
  edit: ['Edit config', '编辑配置'],
  priority: ['Priority', '优先级'],
  priorityHint: ['The lowest number wins.', '数字越小越优先。'],
  condition: ['Card condition', '卡条件'],
  any: ['Any', '不限'],
  unset: ['Not set', '不设置'],
  interval: (check: string) => [`${check} interval`, `${check}间隔`],
});

type Config = Schema['PollingConfig'];

/** An update keeps what it omits, so a cleared condition is sent as the one that matches all. */
const complete = (values: Config): Config => ({
  ...values,
  account: values.account ?? '',
  card_condition: values.card_condition ?? 'CARD_CONDITION_UNSPECIFIED',
});

export function ConfigDialog({ config, onClose }: { config: Config; onClose: () => void }) {
  const { id } = config;
  const [form] = Form.useForm<Config>();
  const draft = Form.useWatch<Config | undefined>([], form);
  const save = (values: Config) => {
    const body = complete(values);
    return unwrap(
      id
        ? api.PATCH('/v1/polling-configs/{id}', { params: { path: { id } }, body })
        : api.POST('/v1/polling-configs', { body }),
    );
  };
  return (
    <FormDialog
      title={id ? t.edit : t.add}
      width={1080}
      form={form}
      initial={{
        ...config,
        account: config.account || undefined,
        card_condition: cardConditions.parse(config.card_condition),
      }}
      submit={save}
      onClose={onClose}
    >
      <div className="columns" style={{ gap: 24 }}>
        <div className="fields" style={{ alignContent: 'start' }}>
          <Form.Item name="name" label={words.name} rules={[{ required: true }]}>
            <Input autoFocus />
          </Form.Item>
          <Form.Item name="priority" label={t.priority} tooltip={t.priorityHint} rules={[{ required: true }]}>
            <InputNumber precision={0} />
          </Form.Item>
          <Form.Item name="card_condition" label={t.condition}>
            <Select allowClear placeholder={t.any} options={cardConditions.options} />
          </Form.Item>
          <Form.Item name="account" label={words.account}>
            <AccountSelect placeholder={t.any} />
          </Form.Item>
          <Form.Item className="wide" name="category" label={words.category}>
            <Input placeholder={t.any} />
          </Form.Item>
          {intervals.map(({ field, label }) => (
            <Form.Item key={field} name={field} label={t.interval(label)}>
              <DurationInput placeholder={t.unset} />
            </Form.Item>
          ))}
        </div>
        {draft && <ConfigPreview config={{ ...complete(draft), id, name: undefined }} />}
      </div>
    </FormDialog>
  );
}
