-- slot: takes, renews or frees one of the max_concurrent_calls slots. Callers
-- that must wait stand in one line, urgent ones first, for as long as they ask.
-- ARGV: call id, ms to hold (0: free it), most slots, 1 if urgent
-- Reply: whether the call holds a slot
local id, ttl = ARGV[1], tonumber(ARGV[2])
local function leave_line(who)
  call('ZREM', SLOT_LINE, who)
  call('ZREM', SLOT_ASKED, who)
end
if ttl == 0 then
  call('ZREM', SLOTS, id)
  leave_line(id)
  return {false}
end

call('ZREMRANGEBYSCORE', SLOTS, '-inf', now)
for _, gone in ipairs(call('ZRANGE', SLOT_ASKED, '-inf', now, 'BYSCORE', 'LIMIT', 0, 100)) do leave_line(gone) end

if not call('ZSCORE', SLOTS, id) then
  call('ZADD', SLOT_LINE, 'NX', ARGV[4] == '1' and now_us - 2 ^ 50 or now_us, id)
  if call('ZRANK', SLOT_LINE, id) >= ARGV[3] - call('ZCARD', SLOTS) then
    call('ZADD', SLOT_ASKED, now + 500, id)
    return {false}
  end
  leave_line(id)
end
call('ZADD', SLOTS, now + ttl, id)
return {true}
