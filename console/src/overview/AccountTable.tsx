import { Button, Typography } from 'antd';
import type { Schema } from '../api/client';
import { useAccounts } from '../api/queries';
import { duration, number, percent, rate, sum } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { DataTable } from '../ui/DataTable';
import { Health } from '../ui/Health';
import { Meter } from '../ui/Meter';
import { useFilters } from '../ui/useFilters';
import { useHistory } from './useHistory';

const t = translate({
  calls: ['Calls a second', '每秒调用 / 上限'],
  quota: ['Quota used', '配额用量'],
  due: ['Due', '已到期'],
  lateness: ['Lateness', '延迟'],
  errors: ['Errors, 5 min', '错误率（5 分钟）'],
  load: ['Demand on capacity', '容量负载'],
  onTime: ['On time', '准时'],
  today: (used: string, quota: string) => [`${used} / ${quota} today`, `今日 ${used} / ${quota}`],
  month: (used: string, quota: string) => [`${used} / ${quota} this month`, `本月 ${used} / ${quota}`],
});

type Stats = Schema['AccountStats'];

const due = (stats: Stats) => sum(stats.lanes?.map((lane) => lane.due));
const lateness = ({ lanes = [] }: Stats) => Math.max(0, ...lanes.map((lane) => lane.overdue_seconds ?? 0));
const load = (stats: Stats) => stats.capacity?.load ?? 0;
const by = (figure: (stats: Stats) => number) => (a: Stats, b: Stats) => figure(a) - figure(b);

export function AccountTable({ accounts, shown = '' }: { accounts: Stats[]; shown?: string }) {
  const [, setFilters] = useFilters();
  const show = (account?: string) => {
    setFilters({ account });
    document.getElementById('account-detail')?.scrollIntoView({ block: 'nearest' });
  };
  return (
    <DataTable<Stats>
      size="small"
      rowKey="account"
      dataSource={accounts}
      pagination={{ pageSize: 10, hideOnSinglePage: true }}
      rowClassName={({ account }) => (account === shown ? 'ant-table-row-selected' : '')}
      columns={[
        {
          title: words.account,
          width: 140,
          render: (_, { account }) => (
            <Button
              type="link"
              size="small"
              style={{ padding: 0 }}
              aria-pressed={account === shown}
              onClick={() => show(account)}
            >
              {account}
            </Button>
          ),
        },
        {
          title: words.health,
          width: '22%',
          sorter: by((stats) => Number(stats.state === 'ACCOUNT_STATE_HEALTHY')),
          render: (_, stats) => <Health stats={stats} />,
        },
        {
          title: t.calls,
          width: 150,
          render: (_, { calls_per_second = 0, qps = 1 }) => (
            <Meter label={`${rate(calls_per_second)} / ${rate(qps)}`} share={calls_per_second / qps} />
          ),
        },
        {
          title: t.load,
          width: 190,
          sorter: by(load),
          render: (_, stats) => <Meter warns label={percent(load(stats))} share={load(stats)} />,
        },
        { title: t.quota, render: (_, stats) => <Quota stats={stats} /> },
        { title: words.cardCount, width: 100, align: 'right', render: (_, stats) => number(stats.cards) },
        { title: t.due, width: 100, align: 'right', sorter: by(due), render: (_, stats) => number(due(stats)) },
        {
          title: t.lateness,
          width: 120,
          align: 'right',
          className: 'nowrap',
          sorter: by(lateness),
          render: (_, stats) => (lateness(stats) < 1 ? t.onTime : duration(lateness(stats))),
        },
        { title: t.errors, width: 130, align: 'right', render: (_, { account }) => <ErrorRate account={account} /> },
      ]}
    />
  );
}

function Quota({ stats }: { stats: Stats }) {
  const account = useAccounts().data?.find(({ id }) => id === stats.account);
  const quotas = [
    { describe: t.today, used: Number(stats.daily_quota_used), quota: Number(account?.daily_quota) },
    { describe: t.month, used: Number(stats.monthly_quota_used), quota: Number(account?.monthly_quota) },
  ].filter(({ quota }) => quota > 0);
  if (quotas.length === 0) return <Typography.Text type="secondary">{account ? words.noLimit : '—'}</Typography.Text>;
  return quotas.map(({ describe, used, quota }, index) => (
    <Meter key={index} warns label={describe(number(used), number(quota))} share={used / quota} />
  ));
}

function ErrorRate({ account = '' }: { account?: string }) {
  const points = useHistory(account, 300).data?.points;
  const calls = sum(points?.map((point) => point.calls_per_second));
  const errors = sum(points?.map((point) => point.errors_per_second));
  return (
    <Typography.Text type={errors > 0 ? 'danger' : undefined}>
      {calls > 0 ? percent(errors / calls) : '—'}
    </Typography.Text>
  );
}
