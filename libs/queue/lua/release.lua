-- release: ends a lease early.
-- ARGV: token, 'offered' to leave it alone if an executor has acquired it
if ARGV[2] == 'offered' and call('HEXISTS', OFFERED, ARGV[1]) == 0 then return {} end
hand_back(ARGV[1])
wake_dispatcher()
return {}
