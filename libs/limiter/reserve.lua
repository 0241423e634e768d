-- reserve: hands out a run of permits, evenly spaced and only a short way ahead.
-- ARGV: stamp, caller ('': not part of the line), qps, guard µs, urgent calls, calls that may
--       use the quotas' reserve, all calls, permits to add for calls yet to ask,
--       then for the day and the month: start, total, routine part
-- Reply: µs to the first permit, permits, ns between them, µs until it is worth
--        asking again, whether only probes may call, quota left, routine quota left;
--        or nothing if the rules have changed
local HORIZON, URGENT_LEAD = 30000, 50000

local meta, server = call('HMGET', META, 'stamp', 'server'), server_id()
if meta[1] ~= ARGV[1] then return {} end
local caller, qps, guard = ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local urgent, privileged, wanted = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])

local state = call('HMGET', LIMITER, 'rate', 'closed', 'day', 'day_used', 'month', 'month_used', 'guard', 'guard_until')
local rate = tonumber(state[1]) or 0
if rate > 0 then qps = math.min(qps, rate) end
local last, hold = pacing(server)
-- A permit with a wider guard may be used later, so those that follow it keep as far apart.
local wide, wide_until = tonumber(state[7]) or 0, tonumber(state[8]) or 0
if last >= wide_until then wide = 0 end
local spacing = (1000000 + math.max(guard, wide)) / qps

local left, routine_left, used = 2 ^ 52, 2 ^ 52, {}
for i, period in ipairs({'day', 'month'}) do
  local start, total, routine = tonumber(ARGV[6 + 3 * i]), tonumber(ARGV[7 + 3 * i]), tonumber(ARGV[8 + 3 * i])
  if total > 0 then
    -- A caller whose clock lags does not take the period back.
    local counted = tonumber(state[1 + 2 * i]) or 0
    local n = counted >= start and tonumber(state[2 + 2 * i]) or 0
    used[period] = {math.max(start, counted), n}
    left, routine_left = math.min(left, total - n), math.min(routine_left, routine - n)
  end
end
local allowed = math.min(wanted, left, math.max(routine_left, privileged))
-- Another server's count may be behind. Control mends it before it verifies.
local counted = next(used) == nil or meta[2] == server

local first = math.max(last + spacing, hold + guard)
-- A permit whose moment has only just passed is still good.
if first < now_us - guard / 4 then first = now_us end

local function within(reach)
  return math.floor((now_us + reach - first) / spacing) + 1
end
-- Urgent calls may reach a little further, so they get the next permit.
local urgent_reach = HORIZON + math.min(spacing, URGENT_LEAD)
local count = math.max(0, math.min(allowed + ARGV[8], math.max(within(HORIZON), math.min(urgent, within(urgent_reach)))))
if not counted then count = 0 end

if count > 0 then
  last = math.ceil(first + (count - 1) * spacing)
  if guard >= wide then wide, wide_until = guard, last + 1000000 + guard end
  call('HSET', LIMITER, 'last', last, 'guard', wide, 'guard_until', wide_until)
  for period, tally in pairs(used) do call('HSET', LIMITER, period, tally[1], period .. '_used', tally[2] + count) end
end
if allowed > count and caller ~= '' then
  call('HSET', WAITING, caller, string.format('%d %d %d', allowed - count, math.max(math.min(urgent, allowed) - count, 0), now + 1000))
else
  call('HDEL', WAITING, caller)
end

local again = first + count * spacing - now_us - (urgent > count and urgent_reach or HORIZON)
if not counted then again = 100000 end
return {math.ceil(first - now_us), count, math.ceil(spacing * 1000), again, state[2], left - count, routine_left - count}
