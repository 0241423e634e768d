-- read: gives cards, and the leases that hold them.
-- ARGV: known stamp, key...
-- Reply: view, feed revision, values, and for each held card {index, lane, since, expiry}
local seen, revision = view(ARGV[1], server_id()), call('HGET', META, 'revision')
if #ARGV == 1 then return {seen, revision} end

local leases = {}
for i, token in ipairs(call('HMGET', HELD, unpack(ARGV, 2))) do
  if token then
    local lease = call('HMGET', LEASE .. token, 'lane', 'since')
    leases[#leases + 1] = {i - 1, lease[1], lease[2], call('ZSCORE', LEASES, token)}
  end
end
return {seen, revision, call('HMGET', CARDS, unpack(ARGV, 2)), leases}
