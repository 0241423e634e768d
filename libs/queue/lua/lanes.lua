-- Put before the queue's scripts. They keep one invariant: a card is either held
-- by a lease, or in exactly the bands that the start of its value names.

local function append(lists, name, first, second)
  local list = lists[name]
  if not list then
    list = {}
    lists[name] = list
  end
  local n = #list
  list[n + 1], list[n + 2] = first, second
end

-- Changes to the bands are gathered, then made with one command for each band.
local leaving, entering = {}, {}

-- A packed card starts with a count of places, each a band and a score.
local byte, unpack_place, PLACE = string.byte, struct.unpack, 7

local function leave(key, value, except)
  for at = 2, byte(value) * PLACE, PLACE do
    local band = byte(value, at)
    if band ~= except then append(leaving, band, key) end
  end
end

local function enter(key, value)
  for at = 2, byte(value) * PLACE, PLACE do
    local band, score = unpack_place('<Bi6', value, at)
    append(entering, band, score, key)
  end
end

local function score_in(value, wanted)
  for at = 2, (byte(value) or 0) * PLACE, PLACE do
    local band, score = unpack_place('<Bi6', value, at)
    if band == wanted then return score end
  end
end

-- Leaves alone the places that two values share. The new one may be ''.
local function replace(key, old, new)
  for at = 2, byte(old) * PLACE, PLACE do
    local band = byte(old, at)
    if not score_in(new, band) then append(leaving, band, key) end
  end
  for at = 2, (byte(new) or 0) * PLACE, PLACE do
    local band, score = unpack_place('<Bi6', new, at)
    if score ~= score_in(old, band) then append(entering, band, score, key) end
  end
end

local function move_cards()
  for band, keys in pairs(leaving) do call('ZREM', BAND .. band, unpack(keys)) end
  for band, entries in pairs(entering) do
    call('ZADD', BAND .. band, unpack(entries))
    call('SADD', BANDS, band)
  end
  leaving, entering = {}, {}
end

local function is_live(token)
  return (tonumber(call('ZSCORE', LEASES, token)) or 0) > now
end

local function close_lease(token)
  call('DEL', LEASE .. token)
  call('ZREM', LEASES, token)
  call('HDEL', OFFERED, token)
end

-- Ends a lease. The cards that it still holds go back to their old places.
-- Returns how many cards it had.
local function hand_back(token)
  local packed = call('HGET', LEASE .. token, 'cards')
  local keys = packed and cmsgpack.unpack(packed) or {}
  if #keys > 0 then
    local holders, values = call('HMGET', HELD, unpack(keys)), call('HMGET', CARDS, unpack(keys))
    local freed = {}
    for i, key in ipairs(keys) do
      if holders[i] == token then
        freed[#freed + 1] = key
        if values[i] then enter(key, values[i]) end
      end
    end
    if #freed > 0 then call('HDEL', HELD, unpack(freed)) end
    move_cards()
  end
  close_lease(token)
  return #keys
end

-- What every reader needs: the time, the rules' stamp, the rules unless the
-- caller has them, and whether the feed has caught up on this server.
local function view(known_stamp, server)
  local meta = call('HMGET', META, 'stamp', 'server')
  local rules = meta[1] and meta[1] ~= known_stamp and call('HGET', META, 'rules')
  return {now_us, meta[1], rules, meta[2] == server}
end
