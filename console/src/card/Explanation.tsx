import { Alert, type AlertProps } from 'antd';
import type { Card, Schema } from '../api/client';
import { useAccountStats } from '../api/queries';
import { accountCauses, checkTypes, lanes } from '../i18n/enums';
import { duration, list, relativeTime } from '../i18n/format';
import { translate } from '../i18n/translate';
import { useNow } from '../ui/Time';

const t = translate({
  off: ['Polling is off for this card.', '此卡已关闭轮询。'],
  unscheduled: [
    'No config gives this card an interval, so it is checked only on request.',
    '没有配置为此卡设置间隔，仅在请求时检查。',
  ],
  held: (cause: string) => [`Its account holds it up. ${cause}`, `受账户状态影响：${cause}`],
  failing: (checks: string) => [
    `The carrier gives no value for: ${checks}. Retries are spaced out.`,
    `运营商未能返回：${checks}。正在按退避间隔重试。`,
  ],
  running: ['It is being checked now.', '正在检查。'],
  inLine: (lane: string, wait: string) => [
    `It is due, and has waited ${wait} for its turn in the lane “${lane}”.`,
    `已到期，已在“${lane}”通道排队 ${wait}。`,
  ],
  onSchedule: (when: string) => [`On schedule: the next check is due ${when}.`, `按计划轮询。下次检查：${when}。`],
});

type State = Schema['PollingState'];

/** The accounts' states in which cards are still polled. */
const polling: Schema['AccountState'][] = ['ACCOUNT_STATE_HEALTHY', 'ACCOUNT_STATE_THROTTLED'];

/** The first thing that keeps the card from being fresh. */
function explain(
  card: Card,
  state: State,
  account: Schema['AccountState'] | undefined,
  now: number,
): Pick<AlertProps, 'type' | 'title'> {
  const dueTime = (entry: Schema['LaneEntry']) => Date.parse(entry.due_at ?? '');
  const [next] = (state.lanes ?? []).toSorted((a, b) => dueTime(a) - dueTime(b));
  const failing =
    state.checks?.filter((check) => check.consecutive_failures).map(({ check }) => checkTypes.name(check)) ?? [];
  if (!next && !state.lease) return { type: 'warning', title: card.polling_enabled ? t.unscheduled : t.off };
  if (account && !polling.includes(account)) return { type: 'warning', title: t.held(accountCauses.name(account)) };
  if (failing.length > 0) return { type: 'error', title: t.failing(list(failing)) };
  if (!next || state.lease) return { type: 'info', title: t.running };
  if (dueTime(next) <= now)
    return { type: 'info', title: t.inLine(lanes.name(next.lane), duration((now - dueTime(next)) / 1000)) };
  return { type: 'success', title: t.onSchedule(relativeTime(next.due_at ?? '', now)) };
}

export function Explanation({ card, state }: { card: Card; state: State }) {
  const verdict = explain(card, state, useAccountStats(card.account)?.state, useNow());
  // Its words change every second, which a screen reader would keep announcing.
  return (
    <Alert
      role="note"
      showIcon
      {...verdict}
      description={
        <span className="detail" lang="en">
          Waiting for {state.waiting_for}
        </span>
      }
      style={{ paddingBlock: 12 }}
    />
  );
}
