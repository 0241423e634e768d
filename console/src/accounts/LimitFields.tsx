import { Form, Input, InputNumber, Switch } from 'antd';
import { translate } from '../i18n/translate';
import { words } from '../i18n/words';
import { DurationInput, LimitInput, PercentInput, TimeZoneSelect } from '../ui/inputs';

const t = translate({
  daily: ['Calls a day', '每日调用配额'],
  monthly: ['Calls a month', '每月调用配额'],
  reserve: ['Reserve', '预留比例'],
  reserveHint: ['What routine polling leaves to commands and requests.', '常规轮询为停复机和优先检查留出的配额。'],
  concurrent: ['Calls at once', '最大并发调用'],
  timeZone: ['Time zone', '时区'],
  cycleDay: ['Billing cycle starts on day', '账期起始日'],
  autoStop: ['Stop cards at their usage limit', '流量达到上限时停机'],
  autoStopHint: ['They resume in the next cycle, or when the limit is raised.', '进入下个账期或调高上限后自动复机。'],
  maxShare: ['Most cards stopped in an hour', '每小时最多停机比例'],
  maxShareHint: ['Beyond this, it holds and opens an alert.', '超过后暂缓停机并触发告警。'],
  window: ['Maintenance window', '维护时段'],
  windowHint: ['A daily time with no calls.', '每天该时段内不发起调用。'],
  guard: ['Pacing guard', '限速余量'],
  guardHint: ['Absorbs uneven delays on the way to the carrier.', '用于吸收到运营商的网络抖动。'],
  gap: ['Gap between a card’s commands', '同一张卡的停复机间隔'],
  settle: ['Settling time', '指令生效等待'],
  settleHint: ['How long an unanswered command may still take effect.', '未获应答的指令仍可能生效的时长。'],
});

export function QuotaFields() {
  return (
    <div className="fields">
      <Form.Item name="daily_quota" label={t.daily}>
        <LimitInput placeholder={words.noLimit} />
      </Form.Item>
      <Form.Item name="monthly_quota" label={t.monthly}>
        <LimitInput placeholder={words.noLimit} />
      </Form.Item>
      <Form.Item name="quota_reserve" label={t.reserve} extra={t.reserveHint}>
        <PercentInput />
      </Form.Item>
      <Form.Item name="max_concurrent_calls" label={t.concurrent}>
        <LimitInput placeholder={words.noLimit} />
      </Form.Item>
      <Form.Item name="time_zone" label={t.timeZone}>
        <TimeZoneSelect />
      </Form.Item>
      <Form.Item name="cycle_start_day" label={t.cycleDay}>
        <InputNumber precision={0} />
      </Form.Item>
    </div>
  );
}

export function AutoStopFields() {
  return (
    <div className="fields">
      <Form.Item name="auto_stop" label={t.autoStop} extra={t.autoStopHint}>
        <Switch />
      </Form.Item>
      <Form.Item name="auto_stop_max_share" label={t.maxShare} extra={t.maxShareHint}>
        <PercentInput />
      </Form.Item>
    </div>
  );
}

export function TimingFields() {
  return (
    <div className="fields">
      <Form.Item name="maintenance_window" label={t.window} extra={t.windowHint}>
        <Input placeholder="23:50-00:20" />
      </Form.Item>
      <Form.Item name="guard_ms" label={t.guard} extra={t.guardHint}>
        <InputNumber precision={0} suffix="ms" />
      </Form.Item>
      <Form.Item name="min_command_gap_seconds" label={t.gap}>
        <DurationInput placeholder={words.none} />
      </Form.Item>
      <Form.Item name="command_settle_seconds" label={t.settle} extra={t.settleHint}>
        <DurationInput />
      </Form.Item>
    </div>
  );
}
