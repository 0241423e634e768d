import { Alert, Card, Segmented } from 'antd';
import { Link } from 'react-router';
import type { Schema } from '../api/client';
import { accountCauses, checkTypes, lanes } from '../i18n/enums';
import { duration, number, rate } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { DataTable } from '../ui/DataTable';
import { useFilters } from '../ui/useFilters';
import { HistoryCharts } from './HistoryCharts';

const t = translate({
  window: ['Time span', '时间范围'],
  seeCards: ['See its cards', '查看卡'],
  lane: ['Lane', '通道'],
  due: ['Due', '已到期'],
  lateness: ['Lateness', '延迟'],
  calls: ['Calls made', '累计调用'],
  configured: ['Configured interval', '配置间隔'],
  expected: ['What the quota allows', '配额可达间隔'],
  unscheduled: ['No config gives these cards an interval', '没有配置为这些卡设置间隔'],
  overloaded: (demand: string, available: string, load: string) => [
    `The configs ask for ${demand} calls a second and the account has ${available}, so intervals stretch ${load} times.`,
    `轮询配置每秒需要 ${demand} 次调用，账户仅有 ${available} 次，间隔将拉长至 ${load} 倍。`,
  ],
  replanning: ['Cards are being planned again after a config change.', '配置已变更，正在重新排期。'],
  footnote: (leased: string, unscheduled: string, lag: string) => [
    `${leased} cards are being checked, and ${unscheduled} have no schedule. Results are stored within ${lag}.`,
    `${leased} 张卡正在检查，${unscheduled} 张卡未排期。结果入库延迟 ${lag}。`,
  ],
});

const windows = [300, 3600, 21600, 86400];

export function AccountDetail({ stats }: { stats: Schema['AccountStats'] }) {
  const [filters, setFilters] = useFilters();
  const span = windows.find((seconds) => String(seconds) === filters.window) ?? 300;
  const { account = '', capacity = {} } = stats;
  const { load = 0 } = capacity;
  return (
    <Card
      id="account-detail"
      title={
        <>
          {account}{' '}
          <Link className="aside" to={`/cards?account=${account}`}>
            {t.seeCards}
          </Link>
        </>
      }
      extra={
        <Segmented
          aria-label={t.window}
          value={span}
          options={windows.map((value) => ({ value, label: duration(value) }))}
          onChange={(value) => setFilters({ window: String(value) })}
        />
      }
    >
      <div className="stack">
        {stats.state !== 'ACCOUNT_STATE_HEALTHY' && (
          <Alert type="warning" showIcon title={accountCauses.name(stats.state)} description={stats.cause} />
        )}
        {load > 1 && (
          <Alert
            type="warning"
            showIcon
            title={t.overloaded(rate(capacity.demand_qps), rate(capacity.available_qps), number(load))}
          />
        )}
        {stats.replanning && <Alert type="info" showIcon title={t.replanning} />}
        <HistoryCharts stats={stats} seconds={span} />
        <div className="columns" style={{ columnGap: 32 }}>
          <DataTable
            size="small"
            rowKey="lane"
            dataSource={stats.lanes}
            columns={[
              { title: t.lane, render: (_, row) => lanes.name(row.lane) },
              { title: words.cardCount, align: 'right', render: (_, row) => number(row.cards) },
              { title: t.due, align: 'right', render: (_, row) => number(row.due) },
              { title: t.lateness, align: 'right', render: (_, row) => duration(row.overdue_seconds) },
              { title: t.calls, align: 'right', render: (_, row) => number(row.calls) },
            ]}
          />
          <DataTable
            size="small"
            empty={t.unscheduled}
            rowKey={(row) => [row.check, row.configured_seconds].join()}
            dataSource={capacity.intervals}
            columns={[
              { title: words.check, render: (_, row) => checkTypes.name(row.check) },
              { title: words.cardCount, align: 'right', render: (_, row) => number(row.cards) },
              { title: t.configured, align: 'right', render: (_, row) => duration(row.configured_seconds) },
              { title: t.expected, align: 'right', render: (_, row) => duration(row.expected_seconds) },
            ]}
          />
        </div>
        <div className="detail">
          {t.footnote(
            number(stats.leased_cards),
            number(stats.unscheduled_cards),
            duration(Math.max(1, stats.journal_lag_seconds ?? 0)),
          )}
        </div>
      </div>
    </Card>
  );
}
