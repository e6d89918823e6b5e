#include "devices/sonic/sonic.h"

#include <algorithm>
#include <list>
#include <map>

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

struct SonicDump {
  std::string_view database;
  std::string_view keys;
  bool (*is_for)(ReadKind);
  bool is_optional = false;  // a stored run may lack it
};

bool is_any_reading(ReadKind /*read_kind*/) { return true; }
bool is_health_reading(ReadKind read_kind) { return read_kind == ReadKind::health; }

// The priority groups and buffer profiles that were given to the chip, in either buffer model.
constexpr SonicDump kBufferDump{"APPL_DB", "BUFFER_P[GR]*_TABLE:*", is_health_reading, true};

// Single tables are dumped, and never a whole database, because CONFIG_DB contains the switch's secrets.
const std::vector<SonicDump> kSonicDumps = {
    {"APPL_DB", "PORT_TABLE:*", is_any_reading},
    {"APPL_DB", "LLDP_ENTRY_TABLE:*", reads_neighbours},
    {"STATE_DB", "PORT_TABLE|*", is_any_reading},
    {"COUNTERS_DB", "COUNTERS_*_NAME_MAP", reads_counters},
    {"COUNTERS_DB", "COUNTERS:oid:0x1????????????", reads_counters},      // ports
    {"COUNTERS_DB", "COUNTERS:oid:0x15????????????", is_health_reading},  // queues
    {"STATE_DB", "TRANSCEIVER_DOM_[ST][EH]*", is_health_reading},
    {"STATE_DB", "TRANSCEIVER_INFO|*", is_health_reading, true},
    {"STATE_DB", "NEIGH_STATE_TABLE|*", is_health_reading},
    {"APPL_DB", "SWITCH_TABLE:switch", is_health_reading},
    {"CONFIG_DB", "PORT_QOS_MAP|*", is_health_reading},
    {"CONFIG_DB", "DSCP_TO_TC_MAP|*", is_health_reading},
    {"CONFIG_DB", "TC_TO_QUEUE_MAP|*", is_health_reading},
    {"CONFIG_DB", "QUEUE|*", is_health_reading},
    {"CONFIG_DB", "WRED_PROFILE|*", is_health_reading},
    {"CONFIG_DB", "PFC_WD|*", is_health_reading},
    {"CONFIG_DB", "BGP_NEIGHBOR|*", is_health_reading},
    {"CONFIG_DB", "TC_TO_PRIORITY_GROUP_MAP|*", is_health_reading, true},
    kBufferDump,
};

std::string step_name(const SonicDump& dump) { return fmt::format("sonic-db-dump {} {}", dump.database, dump.keys); }

// The keys of all databases. The PORT_TABLEs of APPL_DB and STATE_DB use different separators, so they do not clash.
class SonicKeys {
 public:
  void add(const FactTree& dump) {
    for (const FactTree& entry : dump.children) {
      const bool is_table = entry.key.find_first_of(":|") == std::string::npos && !entry["ttl"].exists() &&
                            !entry.children.empty() && entry.children.front().shape == FactTree::Shape::map;
      if (!is_table) keys_[entry.key] = entry["type"].exists() && entry["value"].exists() ? &entry["value"] : &entry;
      for (std::size_t i = 0; is_table && i < entry.children.size(); ++i)
        keys_[fmt::format("{}|{}", entry.key, entry.children[i].key)] = &entry.children[i];
    }
  }

  const FactTree& operator[](const std::string& key) const {
    static const FactTree nothing;
    return keys_.contains(key) ? *keys_.at(key) : nothing;
  }

  // The entries whose keys start with the prefix, indexed by the rest of the key.
  std::map<std::string, const FactTree*> under(const std::string& prefix) const {
    std::map<std::string, const FactTree*> found;
    for (auto at = keys_.lower_bound(prefix); at != keys_.end() && at->first.starts_with(prefix); ++at)
      found[at->first.substr(prefix.size())] = at->second;
    return found;
  }

  // A reference is "AZURE", or in older releases "[DSCP_TO_TC_MAP|AZURE]".
  const FactTree& referred(std::string_view table, const FactTree& reference) const {
    return (*this)[reference.text.starts_with('[') ? std::string(text_between(reference.text, "[", "]"))
                                                   : fmt::format("{}|{}", table, reference.text)];
  }

 private:
  std::map<std::string, const FactTree*> keys_;
};

void add_sonic_port(const FactTree& fields, LinkPort& port) {
  port.is_virtual = false;
  if (fields["alias"].exists()) port.alias = fields["alias"].text;
  if (const auto megabits = count_in(fields["speed"]); megabits > 0U) port.speed = Speed{megabits.value_or(0)};
  if (const auto mtu = parse_number<std::uint32_t>(fields["mtu"].text)) port.mtu = mtu;
  if (const auto fec = fec_named(fields["fec"].text)) port.fec = fec;
  if (!fields["lanes"].text.empty()) port.lanes = static_cast<int>(split(fields["lanes"].text, ',').size());
  if (fields["oper_status"].exists())
    port.state = fields["oper_status"].text == "up" ? LinkState::up : LinkState::no_link;
  if (fields["admin_status"].text == "down") port.state = LinkState::disabled;
  if (const auto flaps = count_in(fields["flap_count"])) port.counters[LinkCounter::flaps] = {*flaps};
}

void add_sonic_counters(const SonicKeys& keys, PortTable& table) {
  using enum LinkCounter;
  for (const FactTree& entry : keys["COUNTERS_PORT_NAME_MAP"].children) {
    const FactTree& counters = keys["COUNTERS:" + entry.text];
    LinkPort& port = table.port(entry.key);
    const auto count = [&](LinkCounter which, const std::string& name) {
      port.count(which, count_in(counters["SAI_PORT_STAT_" + name]));
    };
    for (const auto& [which, name] : {std::pair(errors, "IF_IN_ERRORS"),
                                      {discards, "IF_IN_DISCARDS"},
                                      {discards, "IF_OUT_DISCARDS"},
                                      {sent_bytes, "IF_OUT_OCTETS"},
                                      {sent_packets, "IF_OUT_UCAST_PKTS"},
                                      {received_bytes, "IF_IN_OCTETS"},
                                      {received_packets, "IF_IN_UCAST_PKTS"},
                                      {queue_drops, "IF_OUT_DISCARDS"},
                                      {ecn_marks, "ECN_MARKED_PACKETS"},
                                      {corrected_bits, "IF_IN_FEC_CORRECTED_BITS"},
                                      {uncorrectable, "IF_IN_FEC_NOT_CORRECTABLE_FRAMES"}})
      count(which, name);
    // The fallback is corrected symbols or frames. At an acceptable BER, one seldom holds more than one wrong bit.
    for (const char* name : {"IF_IN_FEC_SYMBOL_ERRORS", "IF_IN_FEC_CORRECTABLE_FRAMES"}) {
      if (port.counter(corrected_bits) != nullptr && port.counter(corrected_bits)->total > 0) break;
      count(corrected_bits, name);
    }
    for (int priority = 0; priority < 8; ++priority) count(pauses, fmt::format("PFC_{}_RX_PKTS", priority));
  }
  for (const FactTree& entry : keys["COUNTERS_QUEUE_NAME_MAP"].children) {
    const FactTree& queue = keys["COUNTERS:" + entry.text];
    if (!queue["PFC_WD_STATUS"].exists()) continue;
    LinkPort& port = table.port(split(entry.key, ':').front());
    port.is_stormed = port.is_stormed || queue["PFC_WD_STATUS"].text == "stormed";
    port.count(storms, count_in(queue["PFC_WD_QUEUE_STATS_DEADLOCK_DETECTED"]));
  }
}

// A copper cable has an entry too, but with no optical power and no voltage.
std::optional<OpticalModule> sonic_module(const FactTree& info, const FactTree& sensors, const FactTree& limits) {
  OpticalModule module{
      .part = std::string(trim(fmt::format("{} {}", trim(info["manufacturer"].text), info["model"].text))),
      .serial = std::string(trim(info["serial"].text)),
      .low_alarm_dbm = number_in(limits["rxpowerlowalarm"]),
      .high_alarm_dbm = number_in(limits["rxpowerhighalarm"])};
  if (const auto degrees = number_in(sensors["temperature"])) module.temperature = Celsius{*degrees};
  if (const auto degrees = number_in(limits["temphighalarm"]); degrees > 0.0)
    module.high_alarm_temperature = Celsius{degrees.value_or(0)};
  for (int lane = 1; lane <= 8; ++lane) {
    for (const auto& [way, powers] : {std::pair("rx", &module.received_dbm), {"tx", &module.sent_dbm}}) {
      if (const auto dbm = parse_number<double>(sensors[fmt::format("{}{}power", way, lane)].text);
          dbm && !std::isnan(*dbm))
        powers->push_back(std::max(*dbm, kNoLight));
    }
  }
  return module.received_dbm.empty() || number_in(sensors["voltage"]) == 0.0 ? std::nullopt : std::optional(module);
}

// A priority has headroom if its priority group has a profile with an `xoff` threshold.
Priorities sonic_headroom(const SonicKeys& keys, const std::string& port) {
  const FactTree& group_of = keys.referred("TC_TO_PRIORITY_GROUP_MAP", keys["PORT_QOS_MAP|" + port]["tc_to_pg_map"]);
  Priorities lossless;
  for (const auto& [groups, fields] : keys.under(fmt::format("BUFFER_PG_TABLE:{}:", port))) {
    const std::string& name = (*fields)["profile"].text;
    const FactTree& profile =
        keys[name.starts_with('[') ? std::string(text_between(name, "[", "]")) : "BUFFER_PROFILE_TABLE:" + name];
    const auto listed = numbers_listed(groups);
    for (std::uint64_t priority = 0; priority < 8 && count_in(profile["xoff"]) > 0U; ++priority) {
      if (std::ranges::count(listed, count_in(group_of[fmt::to_string(priority)]).value_or(priority)) > 0)
        lossless.push_back(priority);
    }
  }
  return lossless;
}

// The watchdog can be configured and yet not run. When it starts on a queue, it gives that queue a status.
bool watchdog_runs(const SonicKeys& keys, const std::string& port) {
  bool has_queues = false;
  for (int queue = 0; queue < 8; ++queue) {
    const FactTree& id = keys["COUNTERS_QUEUE_NAME_MAP"][fmt::format("{}:{}", port, queue)];
    if (keys["COUNTERS:" + id.text]["PFC_WD_STATUS"].exists()) return true;
    has_queues = has_queues || id.exists();
  }
  return !has_queues;
}

PortQos sonic_qos(const SonicKeys& keys, const std::string& port) {
  const FactTree& maps = keys["PORT_QOS_MAP|" + port];
  const FactTree& dscp =
      maps["dscp_to_tc_map"].exists() ? maps["dscp_to_tc_map"] : keys["PORT_QOS_MAP|global"]["dscp_to_tc_map"];
  DscpMap classes;
  for (const FactTree& entry : keys.referred("DSCP_TO_TC_MAP", dscp).children) {
    if (const auto code = parse_number<std::size_t>(entry.key); code && *code < classes.size())
      classes.at(*code) = parse_number<std::uint8_t>(entry.text);
  }
  const FactTree& queue_of = keys.referred("TC_TO_QUEUE_MAP", maps["tc_to_queue_map"]);
  std::map<std::uint64_t, EcnThresholds> marking;
  for (const auto& [queues, fields] : keys.under(fmt::format("QUEUE|{}|", port))) {
    const FactTree& wred = keys.referred("WRED_PROFILE", (*fields)["wred_profile"]);
    if (wred["ecn"].text != "ecn_all" && !contains(wred["ecn"].text, "green")) continue;
    const auto listed = numbers_listed(queues);
    for (std::uint64_t priority = 0; priority < 8; ++priority) {
      if (std::ranges::count(listed, count_in(queue_of[fmt::to_string(priority)]).value_or(priority)) > 0)
        marking[priority] = {{count_in(wred["green_min_threshold"]).value_or(0)},
                             {count_in(wred["green_max_threshold"]).value_or(0)}};
    }
  }
  return {numbers_listed(maps["pfc_enable"].text), classes, marking,
          keys["PFC_WD|" + port].exists() && watchdog_runs(keys, port)};
}

std::vector<BgpSession> sonic_sessions(const SonicKeys& keys) {
  const auto name_of_peer = [](std::string_view peer) {
    return contains(peer, ":") ? lowercase(peer) : std::string(peer);
  };
  std::map<std::string, std::string> states;
  for (const auto& [peer, fields] : keys.under("NEIGH_STATE_TABLE|"))
    states[name_of_peer(peer)] = (*fields)["state"].text;
  for (const auto& [key, fields] : keys.under("BGP_NEIGHBOR|")) {
    const std::string peer = name_of_peer(split(key, '|').back());
    states.try_emplace(peer);  // SONiC publishes only the default VRF's unicast sessions
    if ((*fields)["admin_status"].text == "down") states.erase(peer);
  }
  std::vector<BgpSession> sessions;
  sessions.reserve(states.size());
  for (const auto& [peer, state] : states) sessions.push_back({peer, state});
  return sessions;
}

void add_sonic_tables(const SonicKeys& keys, PortTable& table) {
  for (const char* prefix : {"PORT|", "PORT_TABLE:", "PORT_TABLE|"}) {
    for (const auto& [name, fields] : keys.under(prefix)) {
      if (!name.starts_with("Port")) add_sonic_port(*fields, table.port(name));  // PortInitDone is not a port
    }
  }
  for (const auto& [name, fields] : keys.under("LLDP_ENTRY_TABLE:")) {
    const auto field = [&from = *fields](const char* key) {
      return std::string(trim(from[fmt::format("lldp_rem_{}", key)].text));
    };
    table.port(name).neighbours.push_back(
        {field("sys_name"), field("port_id"), field("port_desc"), field("chassis_id"), field("sys_desc")});
  }
  add_sonic_counters(keys, table);
  for (const auto& [name, sensors] : keys.under("TRANSCEIVER_DOM_SENSOR|"))
    table.port(name).optics =
        sonic_module(keys["TRANSCEIVER_INFO|" + name], *sensors, keys["TRANSCEIVER_DOM_THRESHOLD|" + name]);
}

bool fill_from_sonic(const FactTree& json, Reading<PortTable>& reading) {
  SonicKeys keys;
  keys.add(json);
  add_sonic_tables(keys, reading.value);
  if (!keys.under("NEIGH_STATE_TABLE|").empty()) reading.value.bgp = sonic_sessions(keys);
  return json.shape == FactTree::Shape::map;
}

}  // namespace

std::string sonic_steps(ReadKind read_kind) {
  std::string steps;
  for (const SonicDump& dump : kSonicDumps) {
    if (dump.is_for(read_kind))
      steps += fmt::format("step {} try_root sonic-db-dump -n {} -y -k {}\n", shell_quote(step_name(dump)),
                           dump.database, shell_quote(dump.keys));
  }
  return steps;
}

Outcome add_sonic(const std::vector<Captured>& items, ReadKind read_kind, PortTable& table) {
  std::list<FactTree> dumps;
  SonicKeys keys;
  for (const SonicDump& dump : kSonicDumps) {
    if (!dump.is_for(read_kind)) continue;
    auto json = json_of(items, step_name(dump));
    if (!json && dump.is_optional) continue;
    if (!json)
      return Error{json.error().message, "Check that the switch runs SONiC, and that its database is up.",
                   json.error().kind};
    keys.add(dumps.emplace_back(std::move(*json)));
  }
  const auto ports = keys.under("PORT_TABLE:");
  if (ports.empty())
    return Error{"APPL_DB lists no port", "Wait for the switch to start. One with several ASICs cannot be read."};
  add_sonic_tables(keys, table);
  table.counters_are_cached = reads_counters(read_kind);
  if (read_kind != ReadKind::health) return Done{};
  const bool has_buffers = static_cast<bool>(output_of(items, step_name(kBufferDump)));
  for (const auto& [name, fields] : ports) {
    if (table.find(name) == nullptr) continue;
    LinkPort& port = table.port(name);
    port.qos = sonic_qos(keys, name);
    // Some chips give up the buffers of a port that is shut down.
    if (has_buffers && port.state != LinkState::disabled) port.qos.headroom = sonic_headroom(keys, name);
  }
  table.bgp = sonic_sessions(keys);
  const FactTree& settings = keys["SWITCH_TABLE:switch"];
  const std::uint64_t offset = count_in(settings["ecmp_hash_offset"]).value_or(0);
  table.hash_seed = fmt::format("{}{}", count_in(settings["ecmp_hash_seed"]).value_or(0),
                                offset > 0 ? fmt::format(" with offset {}", offset) : "");
  return Done{};
}

std::optional<Reading<PortTable>> read_sonic_database(std::string_view text) {
  if (!contains_any(text, {"\"PORT_TABLE:", "\"PORT_TABLE|", "\"LLDP_ENTRY_TABLE:", "\"PORT|Ethernet", "\"PORT_QOS_MAP",
                           "\"DEVICE_METADATA", "\"COUNTERS_PORT_NAME_MAP\"", "\"COUNTERS:oid:", "\"TRANSCEIVER_INFO|",
                           "\"TRANSCEIVER_DOM_SENSOR|", "\"NEIGH_STATE_TABLE|", "\"DEVICE_NEIGHBOR"}))
    return std::nullopt;
  return read_json_ports(text, fill_from_sonic);
}

}  // namespace starctl
