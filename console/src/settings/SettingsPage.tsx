import { Tabs } from 'antd';
import { useNavigate, useParams } from 'react-router';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { useCan } from '../session/caller';
import { Page } from '../ui/Page';
import { AuditLog } from './AuditLog';
import { SystemConfigs } from './SystemConfigs';
import { Tokens } from './Tokens';
import { Webhooks } from './Webhooks';

const t = translate({
  system: ['System configs', '系统配置'],
  webhooks: ['Webhooks', 'Webhook'],
  tokens: ['Tokens', '令牌'],
  audit: ['Audit log', '审计日志'],
});

const tabs = [
  { key: 'system', needs: 'ListSystemConfigs', Content: SystemConfigs },
  { key: 'webhooks', needs: 'ListWebhooks', Content: Webhooks },
  { key: 'tokens', needs: 'ListTokens', Content: Tokens },
  { key: 'audit', needs: 'ListAuditEntries', Content: AuditLog },
] as const;

export default function SettingsPage() {
  const can = useCan();
  const navigate = useNavigate();
  const { tab } = useParams();
  const items = tabs
    .filter(({ needs }) => can(needs))
    .map(({ key, Content }) => ({
      key,
      label: t[key],
      children: (
        <div className="stack">
          <Content />
        </div>
      ),
    }));
  const active = items.find(({ key }) => key === tab) ?? items[0];
  return (
    <Page title={words.settings}>
      <Tabs
        destroyOnHidden
        activeKey={active?.key}
        items={items}
        onChange={(key) => void navigate(`/settings/${key}`)}
      />
    </Page>
  );
}
