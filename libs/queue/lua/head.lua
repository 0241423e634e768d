-- head: how far Redis has followed PostgreSQL, and what it has for it.
local oldest = call('XRANGE', JOURNAL, '-', '+', 'COUNT', 1)[1]
return {
  now_us, server_id(), oldest and string.match(oldest[1], '%d+') or false,
  call('HMGET', META, 'server', 'epoch', 'revision', 'target', 'stamp', 'rules_version', 'planned', 'plan_cursor', 'unmarked'),
  call('HMGET', LIMITER, 'health', 'last_error', 'day', 'day_used', 'month', 'month_used'),
  call('HGET', COUNTS, 'calls'),
}
