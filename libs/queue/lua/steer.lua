-- steer: sets fields of the account's state, if it is still as its writer read it.
-- ARGV: epoch read, revision read, stamp read, 'reset' to forget every card first,
--       then name, value...
-- Reply: whether it was
local meta = call('HMGET', META, 'epoch', 'revision', 'stamp')
if (meta[1] or '') ~= ARGV[1] or (meta[2] or '0') ~= ARGV[2] or (meta[3] or '') ~= ARGV[3] then return {false} end

-- Leases and the journal outlive a reset: calls are under way, and results unstored.
if ARGV[4] == 'reset' then
  for _, band in ipairs(call('SMEMBERS', BANDS)) do call('UNLINK', BAND .. band) end
  call('UNLINK', CARDS, BANDS)
  call('HSET', META, 'reset_at', now_us)
end
call('HSET', META, unpack(ARGV, 5))
wake_dispatcher()
return {true}
