-- Stand-in for SONiC's daemons. The arguments are `ip link`, lldpctl and FRR as JSON, grep's lines of PATH:CONTENT,
-- and `tc qdisc` as JSON.
local APPL, COUNTERS, CONFIG, STATE = 0, 2, 4, 6

local function set(database, key, fields)
  redis.call('SELECT', database)
  for field, value in pairs(fields) do
    redis.call('HSET', key, field, type(value) == 'number' and string.format('%.0f', value) or value)
  end
end

local files = {}
for path, content in string.gmatch(ARGV[4], '([^:\n]+):([^\n]*)') do files[path] = tonumber(content) end
local queue_drops = {}
for _, queue in ipairs(cjson.decode(ARGV[5])) do if queue.root then queue_drops[queue.dev] = queue.drops end end
local clock = redis.call('TIME')
local seconds = clock[1] % 86400 + clock[2] / 1e6

local function get(database, key, field)
  redis.call('SELECT', database)
  return redis.call('HGET', key, field)
end

-- The buffer manager gives a port headroom only if it has a cable length. The watchdog runs only on the queues listed
-- for it.
local function sync_queues(port, wire)
  local pfc = get(CONFIG, 'PORT_QOS_MAP|' .. port, 'pfc_enable') or ''
  local has_headroom = get(CONFIG, 'CABLE_LENGTH|AZURE', port) and get(CONFIG, 'BUFFER_POOL|ingress_lossless_pool', 'type')
  local watched = get(CONFIG, 'PFC_WD|' .. port, 'action') and get(CONFIG, 'PORT_QOS_MAP|' .. port, 'pfcwd_sw_enable') or ''
  local queue, group = string.format('oid:0x15%d', 100000000000 + wire), 'BUFFER_PG_TABLE:' .. port .. ':3'
  set(APPL, 'BUFFER_PROFILE_TABLE:pg_lossless_10000_5m_profile', {xoff = 38912})
  redis.call('DEL', group)
  if has_headroom and string.find(pfc, '3') then set(APPL, group, {profile = 'pg_lossless_10000_5m_profile'}) end
  set(COUNTERS, 'COUNTERS_QUEUE_NAME_MAP', {[port .. ':3'] = queue})
  if not string.find(watched, '3') then return redis.call('DEL', 'COUNTERS:' .. queue) end
  redis.call('HSETNX', 'COUNTERS:' .. queue, 'PFC_WD_STATUS', 'operational')
  redis.call('HSETNX', 'COUNTERS:' .. queue, 'PFC_WD_QUEUE_STATS_DEADLOCK_DETECTED', 0)
end

for _, link in ipairs(cjson.decode(ARGV[1])) do
  redis.call('SELECT', CONFIG)
  local alias, wire, speed, fec = unpack(redis.call('HMGET', 'PORT|' .. link.ifname, 'alias', 'index', 'speed', 'fec'))
  if alias then
    local flags = table.concat(link.flags, ' ') .. ' '
    local oid = string.format('oid:0x1%012x', wire)
    local rx, tx = link.stats64.rx, link.stats64.tx
    sync_queues(link.ifname, wire)
    -- A field that is deleted from CONFIG_DB stays in force.
    fec = fec or get(APPL, 'PORT_TABLE:' .. link.ifname, 'fec')
    set(STATE, 'PORT_TABLE|' .. link.ifname, {supported_speeds = '1000,10000', supported_fecs = 'none,rs'})
    set(APPL, 'PORT_TABLE:' .. link.ifname, {
      alias = alias, lanes = '1', speed = speed or 10000, fec = fec or 'rs', mtu = link.mtu,
      admin_status = string.find(flags, ' UP ') and 'up' or 'down',
      oper_status = string.find(flags, 'LOWER_UP') and 'up' or 'down',
      flap_count = files['/sys/class/net/' .. link.ifname .. '/carrier_changes'] or 0})
    set(COUNTERS, 'COUNTERS_PORT_NAME_MAP', {[link.ifname] = oid})
    set(COUNTERS, 'COUNTERS:' .. oid, {
      SAI_PORT_STAT_IF_IN_ERRORS = rx.errors, SAI_PORT_STAT_IF_IN_DISCARDS = 0, SAI_PORT_STAT_IF_OUT_DISCARDS = tx.dropped + (queue_drops[link.ifname] or 0),
      SAI_PORT_STAT_IF_IN_OCTETS = rx.bytes, SAI_PORT_STAT_IF_IN_UCAST_PKTS = rx.packets, SAI_PORT_STAT_IF_OUT_UCAST_PKTS = tx.packets,
      SAI_PORT_STAT_IF_OUT_OCTETS = tx.bytes, SAI_PORT_STAT_PFC_3_RX_PKTS = 0,
      SAI_PORT_STAT_IF_IN_FEC_NOT_CORRECTABLE_FRAMES = 0,
      SAI_PORT_STAT_IF_IN_FEC_CORRECTED_BITS = (files['/run/wires/' .. wire .. '.ber'] or 0) * 10.3125e9 * seconds})
    set(STATE, 'TRANSCEIVER_DOM_SENSOR|' .. link.ifname, {
      temperature = '45.0', voltage = '3.3', tx1power = '1.0',
      rx1power = tostring(1 - (files['/run/wires/' .. wire .. '.loss'] or 1))})
    set(STATE, 'TRANSCEIVER_DOM_THRESHOLD|' .. link.ifname, {rxpowerlowalarm = '-9.0', temphighalarm = '75.0'})
  end
end

redis.call('SELECT', APPL)
for _, key in ipairs(redis.call('KEYS', 'LLDP_ENTRY_TABLE:*')) do redis.call('DEL', key) end
local function value_of(list) return list and list[1].value or '' end
for _, entry in ipairs(cjson.decode(ARGV[2]).lldp[1].interface or {}) do
  local chassis, port = entry.chassis[1], entry.port[1]
  set(APPL, 'LLDP_ENTRY_TABLE:' .. entry.name, {
    lldp_rem_sys_name = value_of(chassis.name), lldp_rem_sys_desc = value_of(chassis.descr),
    lldp_rem_chassis_id = value_of(chassis.id), lldp_rem_port_id = value_of(port.id), lldp_rem_port_desc = value_of(port.descr)})
end

-- SONiC's bgpmon also deletes the peers that FRR no longer lists.
redis.call('SELECT', STATE)
for _, key in ipairs(redis.call('KEYS', 'NEIGH_STATE_TABLE|*')) do redis.call('DEL', key) end
local known, summary = pcall(cjson.decode, ARGV[3])
for _, family in ipairs({'ipv4Unicast', 'ipv6Unicast'}) do
  for address, peer in pairs(known and summary[family] and summary[family].peers or {}) do
    set(STATE, 'NEIGH_STATE_TABLE|' .. address, {state = peer.state})
  end
end
