import { Form, Input, Radio } from 'antd';
import { api, unwrap, type Schema } from '../api/client';
import { roles } from '../i18n/enums';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { AccountSelect } from '../ui/AccountSelect';
import { FormDialog } from '../ui/FormDialog';
import { LimitInput } from '../ui/inputs';

const t = translate({ role: ['Role', '角色'], days: ['Days until it expires', '有效天数'] });

const rights: Partial<Record<Schema['Role'], string>> = translate({
  ROLE_VIEWER: ['reads', '仅查看'],
  ROLE_BACKEND: ['also cards, checks, stops and resumes', '另可管理卡、请求检查和停复机'],
  ROLE_OPERATOR: ['also accounts, configs, scenes and alerts', '另可管理账户、配置、场景和告警'],
  ROLE_ADMIN: ['also settings and tokens', '另可管理设置和令牌'],
});

type Values = Schema['Token'] & { days?: number };

export function TokenDialog({
  title,
  onSecret,
  onClose,
}: {
  title: string;
  onSecret: (secret?: string) => void;
  onClose: () => void;
}) {
  const create = async ({ days, ...token }: Values) => {
    const expires_at = days ? new Date(Date.now() + days * 86_400_000).toJSON() : undefined;
    onSecret((await unwrap(api.POST('/v1/tokens', { body: { ...token, expires_at } }))).secret);
  };
  return (
    <FormDialog<Values> title={title} initial={{ role: 'ROLE_VIEWER' }} submit={create} onClose={onClose}>
      <Form.Item name="name" label={words.name} rules={[{ required: true }]}>
        <Input autoFocus />
      </Form.Item>
      <Form.Item name="role" label={t.role}>
        <Radio.Group
          vertical
          options={roles.options.map(({ value, label }) => ({
            value,
            label: (
              <>
                {label} <span className="detail">{rights[value]}</span>
              </>
            ),
          }))}
        />
      </Form.Item>
      <div className="fields">
        <Form.Item name="accounts" label={words.accounts}>
          <AccountSelect mode="multiple" placeholder={words.allAccounts} />
        </Form.Item>
        <Form.Item name="days" label={t.days}>
          <LimitInput placeholder={words.noLimit} />
        </Form.Item>
      </div>
    </FormDialog>
  );
}
