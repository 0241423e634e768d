-- Put before every script. KEYS[1] is the prefix of the account's keys,
-- "sp:{account}:". docs/architecture.md says what each key holds.
local call, prefix = redis.call, KEYS[1]
local account = string.sub(prefix, 5, -3)

local META, COUNTS, JOURNAL = prefix .. 'meta', prefix .. 'counts', prefix .. 'journal'
local CARDS, BANDS, BAND = prefix .. 'cards', prefix .. 'bands', prefix .. 'band:'
local HELD, LEASES, LEASE, OFFERED = prefix .. 'held', prefix .. 'leases', prefix .. 'lease:', prefix .. 'offered'
local LOCK, LIMITER, WAITING = prefix .. 'lock', prefix .. 'limiter', prefix .. 'waiting'
local SLOTS, SLOT_LINE, SLOT_ASKED = prefix .. 'slots', prefix .. 'slot-line', prefix .. 'slot-asked'

local clock = call('TIME')
local now_us = clock[1] * 1000000 + clock[2]
local now = math.floor(now_us / 1000)

-- Changes when Redis restarts or fails over, and so may have lost writes.
local function server_id()
  return string.match(call('INFO', 'server'), 'run_id:(%x+)')
end

local function wake_dispatcher()
  call('PUBLISH', 'sp:wake', account)
end

-- The time of the last permit, and the time before which none is given.
-- Permits that this server does not know of may be out, so it starts late.
local function pacing(server)
  local state = call('HMGET', LIMITER, 'server', 'last', 'hold')
  local last, hold = tonumber(state[2]) or 0, tonumber(state[3]) or 0
  if state[1] ~= server then
    hold = math.max(hold, now_us + 1100000)
    call('HSET', LIMITER, 'server', server, 'hold', hold)
  end
  return last, hold
end
