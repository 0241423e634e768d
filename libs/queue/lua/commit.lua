-- commit: replaces each card that is still as its writer read it, and moves it
-- between bands. It is how cards are loaded, requested, re-planned and finished.
-- ARGV: stamp, a revision that the feed must not have reached (0: any),
--       'finish' to free the cards from their leases, the number of cards, then the
--       index before each of five columns, and the columns, which may be left out if empty:
--       key, value read, new value ('': none), token ('': not a holder), journal record
-- Reply: for each card 0 written, 1 changed since it was read, 2 lease lost;
--        or nothing if the rules or the feed have moved
local meta = call('HMGET', META, 'stamp', 'revision')
local unreached = tonumber(ARGV[2])
if meta[1] ~= ARGV[1] or unreached > 0 and tonumber(meta[2]) >= unreached then return {} end

local finishing = ARGV[3] == 'finish'
local keys = {unpack(ARGV, ARGV[5] + 1, ARGV[5] + ARGV[4])}
local olds, news, tokens, records = tonumber(ARGV[6]), tonumber(ARGV[7]), tonumber(ARGV[8]), tonumber(ARGV[9])
local values = call('HMGET', CARDS, unpack(keys))
local holders = call('EXISTS', HELD) == 1 and call('HMGET', HELD, unpack(keys)) or {}

local results, written, deleted, freed, journal = {}, {}, {}, {}, {}
local live, finished, moved = {}, {}, false
for i, key in ipairs(keys) do
  local old, new, token, record = ARGV[olds + i] or '', ARGV[news + i] or '', ARGV[tokens + i] or '', ARGV[records + i] or ''
  if token ~= '' and live[token] == nil then live[token] = is_live(token) end

  if token ~= '' and not (live[token] and holders[i] == token) then
    results[i] = 2
  elseif (values[i] or '') ~= old then
    results[i] = 1
  else
    results[i] = 0
    if new == '' then
      deleted[#deleted + 1] = key
    else
      local n = #written
      written[n + 1], written[n + 2] = key, new
    end
    if record ~= '' then journal[#journal + 1] = record end
    if finishing then freed[#freed + 1], finished[token] = key, (finished[token] or 0) + 1 end
    if finishing or not holders[i] then
      moved = true
      if not finishing and old ~= '' then
        replace(key, old, new)
      elseif new ~= '' then
        enter(key, new)
      end
    end
  end
end

if #written > 0 then call('HSET', CARDS, unpack(written)) end
if #deleted > 0 then call('HDEL', CARDS, unpack(deleted)) end
if #freed > 0 then call('HDEL', HELD, unpack(freed)) end
move_cards()
for token, count in pairs(finished) do
  if call('HINCRBY', LEASE .. token, 'left', -count) == 0 then close_lease(token) end
end
if #journal > 0 then
  -- Encoded protobuf messages joined end to end are one message.
  local entry = table.concat(journal)
  call('XADD', JOURNAL, '*', 'entry', entry)
  call('HINCRBY', META, 'journal_bytes', #entry)
  call('PUBLISH', 'sp:journal', account)
end
if moved then wake_dispatcher() end
return results
