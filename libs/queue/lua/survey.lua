-- survey: reports on the account. A dispatcher also takes or renews the lock,
-- and hands back expired leases.
-- ARGV: known stamp, dispatcher ('' only looks), lock ms
-- Reply: view, lock holder, lock ms left, then the rest unless another holds it
local dispatcher, server = ARGV[2], server_id()
local seen = view(ARGV[1], server)
if not seen[2] then return {seen} end

local holder = call('GET', LOCK)
if dispatcher ~= '' then
  if holder and holder ~= dispatcher then return {seen, holder, call('PTTL', LOCK)} end
  holder = dispatcher
  call('SET', LOCK, dispatcher, 'PX', ARGV[3])

  local budget = 500
  for _, token in ipairs(call('ZRANGE', LEASES, '-inf', now, 'BYSCORE', 'LIMIT', 0, 100)) do
    budget = budget - hand_back(token)
    call('HINCRBY', COUNTS, 'expired', 1)
    if budget <= 0 then break end
  end
end

local bands = {}
for _, band in ipairs(call('SMEMBERS', BANDS)) do
  local key = BAND .. band
  local head = call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]
  if head then
    bands[#bands + 1] = {band, head, call('ZCARD', key), call('ZCOUNT', key, '-inf', now), call('ZCOUNT', key, '-inf', '(0')}
  else
    call('SREM', BANDS, band)
  end
end

-- Calls that wait for a slot or a permit, or are on their way to an executor, and the urgent among them.
local line = call('ZCOUNT', SLOT_ASKED, now, '+inf')
local urgent_line = math.min(line, call('ZCOUNT', SLOT_LINE, '-inf', now_us - 2 ^ 49))
for _, key in ipairs({OFFERED, WAITING}) do
  local reports = call('HGETALL', key)
  for i = 1, #reports, 2 do
    local calls, urgent, expiry = string.match(reports[i + 1], '(%d+) (%d+) (%d+)')
    if tonumber(expiry) > now then
      line, urgent_line = line + calls, urgent_line + urgent
    elseif key == WAITING then
      call('HDEL', key, reports[i])
    end
  end
end

local last, hold = pacing(server)
return {
  seen, holder, 0,
  call('HMGET', META, 'revision', 'target', 'journal_bytes', 'stall'),
  call('HLEN', CARDS), call('HLEN', HELD), call('ZCOUNT', LEASES, now + 1, '+inf'),
  call('ZRANGE', LEASES, 0, 0, 'WITHSCORES')[2] or false,
  bands, line, urgent_line, last, hold,
  call('HMGET', LIMITER, 'health', 'last_error', 'day', 'day_used', 'month', 'month_used'),
  call('HGETALL', COUNTS),
}
