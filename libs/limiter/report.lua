-- report: adds to the account's counts, from which its dispatcher judges its health.
-- ARGV: µs that the carrier asked to be left alone, 1 to wake the dispatcher, a call's error or '',
--       then name, amount...
-- Reply: whether only probes may call
if call('EXISTS', META) == 0 then return {false} end
for i = 4, #ARGV, 2 do call('HINCRBY', COUNTS, ARGV[i], ARGV[i + 1]) end
if ARGV[1] ~= '0' then
  local _, hold = pacing(server_id())
  call('HSET', LIMITER, 'hold', math.max(hold, now_us + ARGV[1]))
end
if ARGV[3] ~= '' then call('HSET', LIMITER, 'last_error', ARGV[3]) end
if ARGV[2] == '1' then wake_dispatcher() end
return {call('HGET', LIMITER, 'closed')}
