import type { Schema } from '../api/client';
import { duration, list, number } from '../i18n/format';
import { translate } from '../i18n/translate';

const meanings: Partial<Record<string, string>> = translate({
  'polling.checkpoint.interval_seconds': [
    'How often read times that changed no value are stored',
    '未引起变化的读取时间多久入库一次',
  ],
  'polling.events.retention_seconds': [
    'How long events, finished commands and recovered alerts are kept',
    '事件、已结束指令和已恢复告警的保留时长',
  ],
  'polling.failure.account_alert_threshold': [
    'How many card alerts open an alert for their account',
    '多少条单卡告警会触发账户告警',
  ],
  'polling.failure.backoff_seconds': [
    'The delays before a failed check is tried again; the last repeats',
    '检查失败后的重试间隔，最后一个重复使用',
  ],
  'polling.failure.card_alert_threshold': [
    'How many failures in a row open an alert for a card',
    '连续失败多少次触发单卡告警',
  ],
  'polling.gateway.wait_timeout_seconds': [
    'How long a call waits for its turn at the rate limit',
    '一次调用等待限速许可的最长时间',
  ],
  'polling.journal.max_mebibytes': [
    'How much of an account’s unstored results makes routine polling wait',
    '账户未入库结果达到多少时暂停常规轮询',
  ],
  'polling.stop_resume.deadline_seconds': ['How long a stop or resume is tried', '停复机指令的重试期限'],
  'polling.stop_resume.queue_enabled': ['Whether stops and resumes are taken and sent', '是否受理并发送停复机指令'],
  'polling.task.step_order': ['The order of a card’s checks', '一张卡各检查项的执行顺序'],
  'polling.task.step_timeout_seconds': ['How long a carrier has to answer one call', '单次调用等待运营商应答的时长'],
  'polling.usage.limit_percent': [
    'The share of a usage limit at which it counts as reached',
    '用量达到上限的百分之多少视为达限',
  ],
  'polling.usage.min_interval_seconds': [
    'The shortest interval for a card near its usage limit',
    '接近流量上限的卡的最短检查间隔',
  ],
  'polling.usage.warn_percent': ['The share of a usage limit that emits a warning', '用量达到上限的百分之多少时预警'],
});

const ranges = translate({
  whole: (low: string, high: string) => [`${low} to ${high}`, `${low} 至 ${high}`],
  seconds: (low: string, high: string) => [`${low} to ${high} seconds`, `${low} 至 ${high} 秒`],
  several: (most: string, range: string) => [
    `${range}; up to ${most}, with commas`,
    `${range}；最多 ${most} 个，逗号分隔`,
  ],
  either: ['true or false', 'true 或 false'],
  checks: ['check names, each once, with commas', '检查项名称，不重复，逗号分隔'],
});

// A config that this console does not know keeps the server's words.

export const meaningOf = ({ key = '', description = key }: Schema['SystemConfig']) => meanings[key] ?? description;

/** A key ends in its unit. */
export function withUnit(key = '', value = '') {
  if (key.endsWith('_seconds')) return list(value.split(',').map((seconds) => duration(Number(seconds), 4)));
  if (key.endsWith('_mebibytes')) return `${value} MiB`;
  return key.endsWith('_percent') ? `${value}%` : value;
}

export function rangeOf({ key, range = '' }: Schema['SystemConfig']) {
  const [, most, low, high] = /^(?:a whole number|up to (\d+) whole numbers) from (\d+) to (\d+)/.exec(range) ?? [];
  if (high) {
    const whole = (key?.endsWith('_seconds') ? ranges.seconds : ranges.whole)(number(low), number(high));
    return most ? ranges.several(most, whole) : whole;
  }
  if (key === 'polling.task.step_order') return ranges.checks;
  return range === 'true or false' ? ranges.either : range;
}
