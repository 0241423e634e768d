import type { Schema } from '../api/client';
import { translate, type Phrase } from './translate';

type Names<Enum extends string> = Record<Exclude<Enum, `${string}_UNSPECIFIED`>, Phrase>;

/** Names an enum's values. One that the API gains fails the type check until it is named here. */
function named<Enum extends string>(phrases: Names<Enum>) {
  const names: Record<string, string> = translate<Record<string, Phrase>>(phrases);
  return {
    name: (value?: Enum) => (value && names[value]) ?? '—',
    options: Object.entries(names).map(([value, label]) => ({ value: value as Enum, label })),
    parse: (text?: string) => (text && Object.hasOwn(names, text) ? (text as Enum) : undefined),
  };
}

export const checkTypes = named<Schema['CheckType']>({
  CHECK_TYPE_CARD_STATUS: ['Status', '卡状态'],
  CHECK_TYPE_CARDDATA: ['Usage', '流量'],
  CHECK_TYPE_REALNAME: ['Real name', '实名'],
  CHECK_TYPE_PACKAGE: ['Package', '套餐'],
  CHECK_TYPE_PROTECT: ['Protect', '停复机保护'],
});

export const cardStatuses = named<Schema['CardStatus']>({
  CARD_STATUS_TEST_READY: ['Test ready', '可测试'],
  CARD_STATUS_INVENTORY: ['Inventory', '库存'],
  CARD_STATUS_ACTIVE: ['Active', '已激活'],
  CARD_STATUS_SUSPENDED: ['Suspended', '已停机'],
  CARD_STATUS_TERMINATED: ['Terminated', '已销户'],
});

export const cardConditions = named<Schema['CardCondition']>({
  CARD_CONDITION_ACTIVE: ['Active', '已激活'],
  CARD_CONDITION_SUSPENDED: ['Suspended', '已停机'],
  CARD_CONDITION_REAL_NAME: ['Real name verified', '已实名'],
  CARD_CONDITION_NOT_REAL_NAME: ['Real name not verified', '未实名'],
});

export const lanes = named<Schema['Lane']>({
  LANE_COMMAND: ['Commands', '停复机'],
  LANE_PRIORITY: ['Requests', '优先检查'],
  LANE_NORMAL: ['Routine', '常规轮询'],
});

export const accountStates = named<Schema['AccountState']>({
  ACCOUNT_STATE_HEALTHY: ['Healthy', '正常'],
  ACCOUNT_STATE_LOADING: ['Loading', '加载中'],
  ACCOUNT_STATE_THROTTLED: ['Throttled', '被限流'],
  ACCOUNT_STATE_CREDENTIALS_REFUSED: ['Credentials refused', '凭据被拒'],
  ACCOUNT_STATE_BREAKER_OPEN: ['Carrier down', '已熔断'],
  ACCOUNT_STATE_PAUSED: ['Paused', '已暂停'],
  ACCOUNT_STATE_MAINTENANCE: ['Maintenance', '维护中'],
  ACCOUNT_STATE_LEGACY: ['Legacy mode', '旧调度模式'],
  ACCOUNT_STATE_QUOTA_SPENT: ['Quota spent', '配额用尽'],
  ACCOUNT_STATE_STALLED: ['Stalled', '已停滞'],
});

export const accountCauses = named<Schema['AccountState']>({
  ACCOUNT_STATE_HEALTHY: ['Calls go out as planned.', '调用按计划进行。'],
  ACCOUNT_STATE_LOADING: [
    'The schedule is loading. Only commands and requests run.',
    '正在加载调度数据，仅执行停复机和优先检查。',
  ],
  ACCOUNT_STATE_THROTTLED: ['The carrier throttled calls, so the rate is lowered.', '运营商限流，已自动降速。'],
  ACCOUNT_STATE_CREDENTIALS_REFUSED: [
    'The carrier refuses the credentials. Update them.',
    '运营商拒绝了凭据，请更新。',
  ],
  ACCOUNT_STATE_BREAKER_OPEN: [
    'Nearly every call fails. Polling resumes when a probe succeeds.',
    '调用几乎全部失败，探测成功后自动恢复。',
  ],
  ACCOUNT_STATE_PAUSED: ['No calls until the account is resumed.', '账户恢复前不会发起调用。'],
  ACCOUNT_STATE_MAINTENANCE: ['No calls until the maintenance window ends.', '维护时段结束前不会发起调用。'],
  ACCOUNT_STATE_LEGACY: ['Another scheduler is in charge.', '当前由旧调度器负责。'],
  ACCOUNT_STATE_QUOTA_SPENT: ['Routine polling waits for the next day or month.', '常规轮询等待下一个配额周期。'],
  ACCOUNT_STATE_STALLED: ['A part of simpoll is missing or behind.', 'simpoll 的某个组件缺失或滞后。'],
});

export const checkOutcomes = named<Schema['CheckOutcome']>({
  CHECK_OUTCOME_QUEUED: ['Queued', '已入队'],
  CHECK_OUTCOME_MERGED: ['Merged', '已合并'],
  CHECK_OUTCOME_COOLING_DOWN: ['Cooled down', '冷却跳过'],
  CHECK_OUTCOME_UNKNOWN_CARD: ['There is no such card', '卡不存在'],
  CHECK_OUTCOME_POLLING_DISABLED: ['Polling is off for this card', '此卡已关闭轮询'],
  CHECK_OUTCOME_SCENE_DISABLED: ['The manual scene is disabled', 'manual 场景已停用'],
  CHECK_OUTCOME_LEGACY_MODE: ['Another scheduler is in charge', '当前由旧调度器负责'],
  CHECK_OUTCOME_UNSUPPORTED: ['The carrier offers none of these checks', '运营商不支持这些检查项'],
});

export const commandActions = named<Schema['CommandAction']>({
  COMMAND_ACTION_STOP: ['Stop', '停机'],
  COMMAND_ACTION_RESUME: ['Resume', '复机'],
});

export const commandStates = named<Schema['CommandState']>({
  COMMAND_STATE_PENDING: ['Pending', '待发送'],
  COMMAND_STATE_SENT: ['Sent', '已发送'],
  COMMAND_STATE_CONFIRMED: ['Confirmed', '已确认'],
  COMMAND_STATE_FAILED: ['Failed', '失败'],
  COMMAND_STATE_SUPERSEDED: ['Superseded', '已被取代'],
  COMMAND_STATE_CANCELLED: ['Cancelled', '已取消'],
});

export const jobStates = named<Schema['JobState']>({
  JOB_STATE_RUNNING: ['Running', '进行中'],
  JOB_STATE_DONE: ['Done', '已完成'],
  JOB_STATE_CANCELLED: ['Cancelled', '已取消'],
});

export const eventTypes = named<Schema['EventType']>({
  EVENT_TYPE_STATUS_CHANGED: ['Status changed', '状态变化'],
  EVENT_TYPE_USAGE_CHANGED: ['Usage changed', '流量变化'],
  EVENT_TYPE_REALNAME_CHANGED: ['Real name changed', '实名变化'],
  EVENT_TYPE_PACKAGE_CHANGED: ['Package changed', '套餐变化'],
  EVENT_TYPE_COMMAND_FINISHED: ['Command finished', '停复机结束'],
  EVENT_TYPE_DRIFT_DETECTED: ['Status drifted from the last command', '状态偏离最近指令'],
  EVENT_TYPE_ALERT_OPENED: ['Alert opened', '告警触发'],
  EVENT_TYPE_ALERT_RECOVERED: ['Alert recovered', '告警恢复'],
  EVENT_TYPE_USAGE_WARNING: ['Usage near its limit', '流量接近上限'],
  EVENT_TYPE_USAGE_LIMIT_REACHED: ['Usage limit reached', '流量达到上限'],
});

export const alertStates = named<Schema['AlertState']>({
  ALERT_STATE_OPEN: ['Open', '待处理'],
  ALERT_STATE_HANDLED: ['Handled', '已处理'],
  ALERT_STATE_RECOVERED: ['Recovered', '已恢复'],
});

export const alertKinds = named<Schema['AlertKind']>({
  ALERT_KIND_CARD: ['Card keeps failing', '单卡连续失败'],
  ALERT_KIND_MANY_CARDS: ['Many cards failing', '大量卡失败'],
  ALERT_KIND_CREDENTIALS: ['Credentials refused', '凭据被拒'],
  ALERT_KIND_CARRIER_DOWN: ['Carrier down', '运营商故障'],
  ALERT_KIND_AUTO_STOP_HELD: ['Automatic stop held', '自动停机已暂缓'],
});

export const roles = named<Schema['Role']>({
  ROLE_VIEWER: ['Viewer', '只读'],
  ROLE_BACKEND: ['Backend', '业务后端'],
  ROLE_OPERATOR: ['Operator', '运营'],
  ROLE_ADMIN: ['Admin', '管理员'],
});

export const faults = named<Schema['Fault']>({
  FAULT_UNAVAILABLE: ['The carrier did not answer', '运营商无应答'],
  FAULT_THROTTLED: ['The carrier throttled the call', '被运营商限流'],
  FAULT_CREDENTIALS_REFUSED: ['The carrier refused the credentials', '运营商拒绝了凭据'],
  FAULT_REJECTED: ['The carrier gave no value for this card', '运营商未返回此卡的数据'],
  FAULT_NOT_COMPLETED: ['The read ran out of time', '读取未能按时完成'],
});
