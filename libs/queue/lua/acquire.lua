-- acquire: lets exactly one delivery of a lease run, and gives it the cards.
-- ARGV: known stamp, token, delivery, lease ms
-- Reply: view, lane, rank, keys, values; or nothing if the lease is over or taken
local token, delivery = ARGV[2], ARGV[3]
if not is_live(token) then return {} end
local lease = call('HMGET', LEASE .. token, 'delivery', 'lane', 'rank', 'cards')
if lease[1] and lease[1] ~= delivery then return {} end

if not lease[1] then call('HSET', LEASE .. token, 'delivery', delivery, 'since', now_us) end
call('ZADD', LEASES, now + ARGV[4], token)
call('HDEL', OFFERED, token)
local keys = cmsgpack.unpack(lease[4])
return {view(ARGV[1], server_id()), lease[2], lease[3], keys, call('HMGET', CARDS, unpack(keys))}
