-- note: lets the lock's holder publish the account's health, and why it cannot dispatch.
-- ARGV: dispatcher, health, rate (0: the configured one), state that lets only probes through, stall
if call('GET', LOCK) ~= ARGV[1] then return {} end
call('HSET', LIMITER, 'health', ARGV[2], 'rate', ARGV[3], 'closed', ARGV[4])
call('HSET', META, 'stall', ARGV[5])
return {}
