import { UserOutlined } from '@ant-design/icons';
import { Alert, Badge, Button, Dropdown, Layout, Menu } from 'antd';
import { use } from 'react';
import { Link, Outlet, ScrollRestoration, useLocation } from 'react-router';
import { useStats } from '../api/queries';
import { roles } from '../i18n/enums';
import { sum } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { CallerContext } from '../session/caller';
import { setToken } from '../session/token';
import { Brand } from './Brand';
import { Preferences } from './Preferences';

const t = translate({
  signOut: ['Sign out', '退出登录'],
  legacy: [
    'Legacy mode: another scheduler is in charge, and simpoll polls nothing.',
    '旧调度模式：由旧调度器负责，simpoll 不进行轮询。',
  ],
  draining: ['Its last calls are still ending.', '最后的调用尚未结束。'],
  drained: ['Its last call has ended.', '所有调用均已结束。'],
});

const sections = {
  '': words.overview,
  accounts: words.accounts,
  cards: words.cards,
  configs: words.configs,
  scenes: words.scenes,
  alerts: words.alerts,
  settings: words.settings,
};

export function Frame() {
  const caller = use(CallerContext);
  const stats = useStats().data;
  const current = useLocation().pathname.split('/')[1] ?? '';
  const openAlerts = sum(stats?.accounts?.map((account) => account.open_alerts));
  const links = Object.entries(sections).map(([path, title]) => ({
    key: `/${path}`,
    label: (
      <Link to={`/${path}`}>
        {title} {path === 'alerts' && <Badge count={openAlerts} size="small" />}
      </Link>
    ),
  }));
  const userMenu = [
    { key: 'who', type: 'group' as const, label: `${roles.name(caller.role)} · simpoll ${caller.version ?? ''}` },
    { key: 'out', label: t.signOut, onClick: () => setToken(null) },
  ];
  return (
    <Layout className="shell">
      <Layout.Header className="shell-header">
        <Brand />
        <nav>
          <Menu mode="horizontal" selectedKeys={[`/${current}`]} items={links} />
        </nav>
        <Preferences />
        <Dropdown trigger={['click']} autoFocus menu={{ items: userMenu }}>
          <Button type="text" icon={<UserOutlined aria-hidden />}>
            {caller.name}
          </Button>
        </Dropdown>
      </Layout.Header>
      {stats?.mode === 'legacy' && <Alert banner title={`${t.legacy} ${stats.drained ? t.drained : t.draining}`} />}
      <main className="page">
        <Outlet />
      </main>
      <ScrollRestoration getKey={(location) => location.pathname} />
    </Layout>
  );
}
