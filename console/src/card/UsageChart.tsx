import { Card as Panel, Empty } from 'antd';
import type { Card } from '../api/client';
import { bytes } from '../i18n/format';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { Chart } from '../ui/Chart';
import { Loaded } from '../ui/Loaded';
import { useEvents } from './useEvents';

const t = translate({
  used: ['Used in the billing cycle', '本账期已用'],
  limit: ['Limit', '上限'],
  empty: ['No usage has been read', '尚未读取到流量'],
});

const byteSteps = Array.from({ length: 50 }, (_, power) => 2 ** power);

export function UsageChart({ card }: { card: Card }) {
  const limit = Number(card.usage_limit_bytes);
  return (
    <Panel size="small" title={words.usage}>
      <Loaded query={useEvents(card.iccid, ['EVENT_TYPE_USAGE_CHANGED'], 500)}>
        {(events) => {
          const points = events
            .toReversed()
            .map((event): [string | undefined, number] => [event.occurred_at, Number(event.new?.used_bytes)]);
          if (card.usage_read_at) points.push([card.usage_read_at, Number(card.used_bytes)]);
          if (points.length === 0) return <Empty image={Empty.PRESENTED_IMAGE_SIMPLE} description={t.empty} />;
          return (
            <Chart
              label={t.used}
              format={bytes}
              steps={byteSteps}
              limit={limit > 0 ? { name: t.limit, value: limit } : undefined}
              lines={[{ name: t.used, tone: 'colorPrimary', points }]}
            />
          );
        }}
      </Loaded>
    </Panel>
  );
}
