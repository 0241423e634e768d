-- renew: extends the leases that have not expired.
-- ARGV: lease ms, token...
-- Reply: for each token, whether it still holds
local held = {}
for i = 2, #ARGV do
  held[i - 1] = is_live(ARGV[i])
  if held[i - 1] then call('ZADD', LEASES, now + ARGV[1], ARGV[i]) end
end
return held
