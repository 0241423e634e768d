-- renew: extends the leases that have not expired. A task from before a reset
-- is told to end: its cards may be another account's by now.
-- ARGV: lease ms, token...
-- Reply: for each token, whether it still holds
local held, reset_at = {}, tonumber(call('HGET', META, 'reset_at')) or 0
for i = 2, #ARGV do
  held[i - 1] = is_live(ARGV[i]) and (tonumber(call('HGET', LEASE .. ARGV[i], 'since')) or now_us) > reset_at
  if held[i - 1] then call('ZADD', LEASES, now + ARGV[1], ARGV[i]) end
end
return held
