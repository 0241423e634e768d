import { translate } from '../i18n/translate';

export const t = translate({
  about: [
    'The reasons for which your backends ask for a check, and how each request is treated.',
    '业务系统请求检查的各种原因，以及每种请求的处理方式。',
  ],
  add: ['Add scene', '添加场景'],
  edit: ['Edit scene', '编辑场景'],
  scene: ['Scene', '场景'],
  description: ['Description', '说明'],
  confirmation: ['Confirmation delay', '复查延迟'],
  confirmationHint: [
    'The checks run once more this long after the last request.',
    '最后一次请求后，经过此时长再检查一次。',
  ],
  cooldown: ['Cooldown', '冷却时间'],
  cooldownHint: ['A check is not repeated this soon.', '此时长内不重复检查。'],
  deleteEffect: ['Requests that name it will be refused.', '使用此场景的请求将被拒绝。'],
});
