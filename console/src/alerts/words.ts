import { translate } from '../i18n/translate';

export const t = translate({
  about: [
    'An alert recovers by itself. Handling one says that someone has seen it.',
    '告警会自动恢复；“处理”表示已有人知晓。',
  ],
  kind: ['Kind', '类型'],
  opened: ['Opened', '触发时间'],
  handled: ['Handled', '处理时间'],
  recovered: ['Recovered', '恢复时间'],
  failures: ['Failures in a row', '连续失败次数'],
  note: ['Note', '备注'],
  details: ['Details', '详情'],
  handle: ['Handle', '处理'],
  empty: ['No alerts match', '没有符合条件的告警'],
  alert: (id: string) => [`Alert ${id}`, `告警 ${id}`],
  handleSelected: (count: number) => [`Handle ${count} selected`, `处理所选 ${count} 条`],
  marked: ['Marked as handled', '已标记为处理'],
  summary: (open: string, handled: string) => [
    `Not yet recovered: ${open} open, ${handled} handled`,
    `尚未恢复：${open} 条待处理，${handled} 条已处理`,
  ],
  quiet: ['Nothing is failing.', '当前没有未恢复的告警。'],
  error: ['Error', '错误'],
  wholeAccount: ['Whole account', '整个账户'],
});
