-- recount: raises the quotas' counts to what PostgreSQL says they may have reached.
-- ARGV: for the day and the month: start, count
for i, period in ipairs({'day', 'month'}) do
  local start, count = tonumber(ARGV[2 * i - 1]), tonumber(ARGV[2 * i])
  local state = call('HMGET', LIMITER, period, period .. '_used')
  local counted = tonumber(state[1]) or 0
  if start > counted or start == counted and count > (tonumber(state[2]) or 0) then
    call('HSET', LIMITER, period, start, period .. '_used', count)
  end
end
return {}
