-- purge: deletes a deleted account's keys, once no call can be under way.
-- Reply: whether it has
call('HDEL', META, 'stamp')
if call('ZCOUNT', LEASES, now + 1, '+inf') > 0 then return {false} end
for _, token in ipairs(call('ZRANGE', LEASES, 0, -1)) do call('DEL', LEASE .. token) end
for _, band in ipairs(call('SMEMBERS', BANDS)) do call('UNLINK', BAND .. band) end
call('UNLINK', META, COUNTS, JOURNAL, CARDS, BANDS, HELD, LEASES, OFFERED, LOCK, LIMITER, WAITING, SLOTS, SLOT_LINE, SLOT_ASKED)
return {true}
