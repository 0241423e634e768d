import { Link } from 'react-router';
import type { Schema } from '../api/client';
import { number, rate, sum, type Numeric } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { Tile } from '../ui/Tile';
import { Time } from '../ui/Time';

const t = translate({
  due: (count: string) => [`${count} due now`, `${count} 张已到期`],
  calls: ['Calls a second', '每秒调用'],
  allowed: (qps: string) => [`of ${qps} allowed`, `上限 ${qps}`],
  openAlerts: ['Open alerts', '待处理告警'],
  seeAlerts: ['See alerts', '查看告警'],
  mode: ['Mode', '调度模式'],
  carrier: ['Carrier', '运营商调度'],
  legacy: ['Legacy', '旧调度'],
  healthy: (healthy: number, all: number) => [
    `${healthy} of ${all} accounts healthy`,
    `${all} 个账户中 ${healthy} 个正常`,
  ],
  dispatchers: ['Dispatchers', '调度器'],
  executors: ['Executors', '执行器'],
  heartbeat: ['Heartbeat', '心跳'],
  noneAlive: ['None is alive: nothing is polled', '无存活实例，轮询已停止'],
});

export function Totals({ stats: { accounts = [], mode, dispatchers, executors } }: { stats: Schema['PollingStats'] }) {
  const total = (of: (account: Schema['AccountStats']) => Numeric) => sum(accounts.map(of));
  const openAlerts = total((account) => account.open_alerts);
  const healthy = accounts.filter(({ state }) => state === 'ACCOUNT_STATE_HEALTHY');
  return (
    <div className="columns tiles">
      <Tile
        title={words.cardCount}
        detail={t.due(number(total((account) => sum(account.lanes?.map((lane) => lane.due)))))}
      >
        {number(total((account) => account.cards))}
      </Tile>
      <Tile title={t.calls} detail={t.allowed(rate(total((account) => account.qps)))}>
        {rate(total((account) => account.calls_per_second))}
      </Tile>
      <Tile
        title={t.openAlerts}
        alarming={openAlerts > 0}
        detail={<Link to="/alerts?state=ALERT_STATE_OPEN">{t.seeAlerts}</Link>}
      >
        {number(openAlerts)}
      </Tile>
      <Tile title={t.mode} detail={t.healthy(healthy.length, accounts.length)}>
        {mode === 'legacy' ? t.legacy : t.carrier}
      </Tile>
      <Processes title={t.dispatchers} alive={dispatchers} />
      <Processes title={t.executors} alive={executors} />
    </div>
  );
}

function Processes({ title, alive = [] }: { title: string; alive?: Schema['Process'][] }) {
  const [oldest] = alive.map((process) => process.heartbeat_at).sort();
  return (
    <Tile
      title={title}
      alarming={alive.length === 0}
      detail={
        oldest ? (
          <>
            {t.heartbeat} <Time at={oldest} />
          </>
        ) : (
          t.noneAlive
        )
      }
    >
      <span title={alive.map((process) => process.id).join('\n')}>{alive.length}</span>
    </Tile>
  );
}
