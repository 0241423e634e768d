import type { Schema } from '../api/client';
import { duration, number, rate, type Numeric } from '../i18n/format';
import { translate } from '../i18n/translate';
import { Chart } from '../ui/Chart';
import { Loaded } from '../ui/Loaded';
import { useHistory } from './useHistory';

const t = translate({
  calls: ['Calls a second', '每秒调用'],
  errors: ['Errors', '错误'],
  throttled: ['Throttled', '被限流'],
  limit: ['Limit', '上限'],
  lateness: ['Longest wait past due', '最长延迟'],
  due: ['Cards due', '到期卡数'],
});

const timeSteps = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400];

export function HistoryCharts({ stats, seconds }: { stats: Schema['AccountStats']; seconds: number }) {
  return (
    <Loaded query={useHistory(stats.account ?? '', seconds)}>
      {({ points = [] }) => {
        const line = (of: (point: Schema['Point']) => Numeric) =>
          points.map((point): [string | undefined, number] => [point.at, Number(of(point))]);
        return (
          <div className="columns charts">
            <Chart
              label={t.calls}
              format={rate}
              limit={{ name: t.limit, value: stats.qps ?? 0 }}
              lines={[
                { name: t.calls, tone: 'colorPrimary', points: line((point) => point.calls_per_second) },
                { name: t.errors, tone: 'colorError', points: line((point) => point.errors_per_second) },
                { name: t.throttled, tone: 'colorWarning', points: line((point) => point.throttled_per_second) },
              ]}
            />
            <Chart
              label={t.lateness}
              format={(value) => duration(value)}
              steps={timeSteps}
              lines={[{ name: t.lateness, tone: 'colorPrimary', points: line((point) => point.overdue_seconds) }]}
            />
            <Chart
              label={t.due}
              format={(value) => number(value)}

              lines={[{ name: t.due, tone: 'colorPrimary', points: line((point) => point.due) }]}
            />
          </div>
        );
      }}
    </Loaded>
  );
}
