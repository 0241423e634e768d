-- lock: takes, renews or, with 0 ms, gives up a lock.
-- ARGV: key name, holder, ms
-- Reply: whether no other holds it
local key = prefix .. ARGV[1]
local holder = call('GET', key)
if holder and holder ~= ARGV[2] then return {false} end
if ARGV[3] ~= '0' then
  call('SET', key, ARGV[2], 'PX', ARGV[3])
elseif call('DEL', key) == 1 and key == LOCK then
  wake_dispatcher()
end
return {true}
