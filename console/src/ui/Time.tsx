import { Typography } from 'antd';
import { useSyncExternalStore } from 'react';
import { localTime, relativeTime } from '../i18n/format';

function everySecond(tick: () => void) {
  const timer = setInterval(tick, 1000);
  return () => clearInterval(timer);
}

export const useNow = () => useSyncExternalStore(everySecond, () => Math.floor(Date.now() / 1000) * 1000);

/** How long ago or ahead, with the local time on hover. */
export function Time({ at, otherwise = '—' }: { at?: string; otherwise?: string }) {
  const now = useNow();
  if (!at) return <Typography.Text type="secondary">{otherwise}</Typography.Text>;
  return (
    <time className="nowrap" dateTime={at} title={localTime(at)}>
      {relativeTime(at, now)}
    </time>
  );
}
