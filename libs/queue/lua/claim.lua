-- claim: moves due cards from bands, in the order given, into a new lease.
-- ARGV: dispatcher, stamp, token, ms to be acquired in, most cards, group size,
--       rank, 'due', 'ahead' or 'probe', a probe's key, band...
-- Reply: how many cards the lease holds
local token, most, group_size, rank, which = ARGV[3], tonumber(ARGV[5]), ARGV[6], ARGV[7], ARGV[8]
local already = call('HGET', LEASE .. token, 'left')
if already then return {already} end
if call('GET', LOCK) ~= ARGV[1] or call('HGET', META, 'stamp') ~= ARGV[2] then return {0} end

local keys, held = {}, {}
for i = 10, #ARGV do
  local band, from, taken = tonumber(ARGV[i]), BAND .. ARGV[i], nil
  if which == 'probe' then
    taken = call('ZSCORE', from, ARGV[9]) and {ARGV[9]} or {}
  else
    taken = call('ZRANGE', from, '-inf', which == 'ahead' and '(0' or now, 'BYSCORE', 'LIMIT', 0, most - #keys)
  end
  if #taken > 0 then
    if which == 'probe' then call('ZREM', from, taken[1]) else call('ZREMRANGEBYRANK', from, 0, #taken - 1) end
    local n = #keys
    for _, key in ipairs(taken) do
      n = n + 1
      keys[n], held[2 * n - 1], held[2 * n] = key, key, token
    end
    -- With the two urgent bands empty, no card is in a second one.
    if band < 2 or call('EXISTS', BAND .. 0, BAND .. 1) > 0 then
      for j, value in ipairs(call('HMGET', CARDS, unpack(taken))) do
        if value then leave(taken[j], value, band) end
      end
      move_cards()
    end
    if #keys == most then break end
  end
end
if #keys == 0 then return {0} end

call('HSET', HELD, unpack(held))
call('HSET', LEASE .. token, 'cards', cmsgpack.pack(keys), 'left', #keys, 'lane', math.min(ARGV[10], 2), 'rank', rank)
call('ZADD', LEASES, now + ARGV[4], token)
local groups = math.ceil(#keys / group_size)
call('HSET', OFFERED, token, string.format('%d %d %d', groups, which == 'ahead' and groups or 0, now + ARGV[4]))
return {#keys}
