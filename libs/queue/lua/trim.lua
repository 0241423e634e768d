-- trim: deletes journal entries that PostgreSQL has stored.
-- ARGV: entry id, its size...
local freed = 0
for i = 1, #ARGV, 2 do freed = freed + call('XDEL', JOURNAL, ARGV[i]) * ARGV[i + 1] end
if freed > 0 then call('HINCRBY', META, 'journal_bytes', -freed) end
return {}
