#include "core/text.h"
#include "devices/parsing/value_text.h"
#include "devices/settings/planned_settings.h"
#include "devices/sonic/sonic_configuration.h"
#include "devices/switches/port_values.h"

namespace starctl::configure {
namespace {

constexpr const char* kOwnName = "STARCTL";
constexpr const char* kNoPools =
    "the switch has no buffer pools; their sizes must come from its vendor, through `config qos reload` on a HwSKU "
    "that has them";
constexpr std::size_t kLongestName = 32;                     // of a map, in the YANG models
constexpr std::uint32_t kReleaseWithTwoPriorities = 202111;  // its YANG model allows PFC on no more than two

// In these releases the watchdog does not watch every queue that has PFC, but those in a list of its own.
bool lists_watched_queues(const ConfigDb& database) {
  return database.release() != 202106 && database.release() != 202111;
}

// The watchdog's times in milliseconds. SONiC's default grows with the ports, since each poll reads them all. No port's
// time may be shorter than the interval.
int poll_interval(const ConfigDb& database) {
  constexpr int kPerBlockOfPorts = 200;
  constexpr int kLongest = 1000;
  const auto number = [&](const std::string& key, const char* name) {
    return parse_number<int>(database.field(key, name).value_or(""));
  };
  if (const auto set = number("PFC_WD|GLOBAL", "POLL_INTERVAL")) return *set;
  const auto blocks = (std::max<int>(static_cast<int>(database.under("PORT|").size()), 1) + 31) / 32;
  int interval = std::min(kPerBlockOfPorts * blocks, kLongest);
  for (const auto& [key, fields] : database.under("PFC_WD|"))
    interval = std::min({interval, number(key, "detection_time").value_or(interval),
                         number(key, "restoration_time").value_or(interval)});
  return interval;
}

// The length that most ports have. The vendor's table of buffer sizes is sure to have it.
std::optional<std::string> usual_cable_length(const ConfigFields& lengths) {
  std::map<std::string, int> counts;
  for (const auto& [port, length] : lengths) {
    if (length != "0m" && port != "NULL") ++counts[length];
  }
  const auto most = std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
  return most == counts.end() ? std::nullopt : std::optional(most->first);
}

// The QoS tables that ports refer to. starctl creates its own, because the site's may be used by unplanned ports.
struct SharedTables {
  const ConfigDb& database;
  std::vector<Setting>& settings;
  std::map<std::string, std::size_t> indexes{};

  // Adds the entry that the setting `user` needs, and returns the reference to it.
  std::string need(const std::string& table, const std::string& name, const ConfigFields& fields, const Setting& user) {
    const std::string key = fmt::format("{}|{}", table, name);
    const bool exists = table == "PFC_WD" ? database.field(key, "POLL_INTERVAL").has_value() : database.has(key);
    const auto [index, is_new] = indexes.try_emplace(key, settings.size());
    if (is_new)
      settings.push_back(
          database.write({fmt::format("qos.{}.{}", lowercase(table), name),
                          exists ? std::optional("present") : std::nullopt, "present", true, SettingStep::queues},
                         {{key, fields}}));
    if (user.is_due() && !exists) settings[index->second].matches = false;
    return database.reference(table, name);
  }
};

ConfigFields identity_map(std::optional<std::uint64_t> only = {}) {
  ConfigFields fields;
  for (std::uint64_t i = 0; i < 8; ++i) fields[fmt::to_string(i)] = fmt::to_string(only.value_or(i) == i ? i : 0);
  return fields;
}

// SONiC's own defaults for a lossless queue.
ConfigFields ecn_profile() {
  ConfigFields fields = {{"ecn", "ecn_all"}};
  for (const std::string colour : {"green", "yellow", "red"})
    fields.insert({{fmt::format("wred_{}_enable", colour), "true"},
                   {colour + "_min_threshold", "1048576"},
                   {colour + "_max_threshold", "2097152"},
                   {colour + "_drop_probability", "5"}});
  return fields;
}

struct PortQueues {
  const ConfigDb& database;
  SharedTables& tables;
  const ManagedPort& port;
  const QueueSettings& wants;
  bool lacks_pools;
  int interval;
  std::string key = "PORT_QOS_MAP|" + port.now.name;

  void add_if_missing(ConfigFields& fields, const char* field, const char* table, const std::string& name,
                      const ConfigFields& map, const Setting& user) const {
    if (!database.field(key, field)) fields[field] = tables.need(table, name, map, user);
  }

  // Gives the port a copy of its DSCP map, with RoCE's DSCP added. DSCP 48 (for CNPs) defaults to traffic class 6.
  Setting with_dscp_map(const Setting& want) const {
    const auto global = database.field("PORT_QOS_MAP|global", "dscp_to_tc_map");
    const std::string base =
        ConfigDb::referred_name(database.field(key, "dscp_to_tc_map").value_or(global.value_or("")));
    ConfigFields map;
    for (int code = 0; code < 64; ++code)
      map[fmt::to_string(code)] =
          database.field("DSCP_TO_TC_MAP|" + base, fmt::to_string(code)).value_or(code == 48 ? "6" : "0");
    map[fmt::to_string(wants.dscp)] = fmt::to_string(wants.priority);
    std::string name = fmt::format("{}_{}_{}{}{}", kOwnName, wants.dscp, wants.priority, base.empty() ? "" : "_", base);
    if (name.size() > kLongestName)
      name = fmt::format("{}_{}_{}_{:08X}", kOwnName, wants.dscp, wants.priority, name_hash(base));
    ConfigFields fields = {{"dscp_to_tc_map", tables.need("DSCP_TO_TC_MAP", want.matches ? base : name, map, want)}};
    add_if_missing(fields, "tc_to_queue_map", "TC_TO_QUEUE_MAP", kOwnName, identity_map(), want);
    return database.write(want, {{key, fields}});
  }

  // An empty list is invalid in most releases' YANG models, so PFC is turned off by removing it.
  Setting with_pfc(Setting want) const {
    if (wants.paused.empty()) return database.erase(want, key, {"pfc_enable", "pfcwd_sw_enable"});
    ConfigFields fields = {{"pfc_enable", priority_list(wants.paused)}};
    if (database.release() == kReleaseWithTwoPriorities && wants.paused.size() > 2)
      want.obstacle = "this release allows PFC on at most two priorities";
    if (lacks_pools) want.obstacle = kNoPools;
    add_if_missing(fields, "tc_to_pg_map", "TC_TO_PRIORITY_GROUP_MAP", fmt::format("{}_{}", kOwnName, wants.priority),
                   identity_map(wants.priority), want);
    add_if_missing(fields, "pfc_to_queue_map", "MAP_PFC_PRIORITY_TO_QUEUE", kOwnName, identity_map(), want);
    return database.write(want, {{key, fields}});
  }

  // All ports of a tier must use the same ECN thresholds, so the WRED profile of the other ports is preferred.
  Setting with_ecn(Setting want) const {
    const std::string map = ConfigDb::referred_name(database.field(key, "tc_to_queue_map").value_or(""));
    const std::string queue = database.field("TC_TO_QUEUE_MAP|" + map, fmt::to_string(wants.priority))
                                  .value_or(fmt::to_string(wants.priority));
    std::string profile;
    for (const auto& [other, fields] : database.under("QUEUE|")) {
      const std::string last(split(other, '|').back());
      const std::string name =
          ConfigDb::referred_name(fields.contains("wred_profile") ? fields.at("wred_profile") : "");
      if (last == queue && database.field("WRED_PROFILE|" + name, "ecn") == "ecn_all")
        profile = tables.need("WRED_PROFILE", name, database.under("WRED_PROFILE|" + name).begin()->second, want);
      if (other == fmt::format("QUEUE|{}|{}", port.now.name, last) && last.size() == 3 && last.substr(0, 1) <= queue &&
          queue <= last.substr(2))
        want.obstacle = fmt::format("{} sets several queues at once", other);
    }
    if (profile.empty()) profile = tables.need("WRED_PROFILE", kOwnName, ecn_profile(), want);
    return database.write(want, {{fmt::format("QUEUE|{}|{}", port.now.name, queue), {{"wred_profile", profile}}}});
  }

  // SONiC computes a port's headroom from its cable length. The dynamic buffer model also needs to be told the priority
  // group. A port that a breakout has created has neither.
  std::optional<Setting> headroom() const {
    const auto& now = port.now.qos.headroom;
    if (wants.paused.empty() || !now || std::ranges::count(*now, wants.priority) > 0) return std::nullopt;
    if (lacks_pools)
      return Setting{.name = "headroom", .from = "off", .to = "on", .step = SettingStep::queues, .obstacle = kNoPools};
    ConfigEntries entries;
    const ConfigEntries lengths = database.under("CABLE_LENGTH|");
    const auto usual = lengths.empty() ? std::nullopt : usual_cable_length(lengths.begin()->second);
    const bool has_length =
        !lengths.empty() && field_in(lengths, lengths.begin()->first, port.now.name).value_or("0m") != "0m";
    if (!has_length && usual) entries[lengths.begin()->first] = {{port.now.name, *usual}};
    const auto has_priority = [&](const auto& group) {
      return std::ranges::count(numbers_listed(split(group.first, '|').back()), wants.priority) > 0;
    };
    if (database.metadata("buffer_model") == "dynamic" &&
        std::ranges::none_of(database.under(fmt::format("BUFFER_PG|{}|", port.now.name)), has_priority))
      entries[fmt::format("BUFFER_PG|{}|{}", port.now.name, wants.priority)] = {{"profile", "NULL"}};
    // With all of that in place, the headroom appears once PFC is on.
    if (entries.empty() && has_length) return std::nullopt;
    Setting setting = database.write({"headroom", "off", "on", false, SettingStep::queues}, entries);
    if (!has_length && !usual)
      setting.obstacle = "no port has a cable length: set one with `config interface cable-length`";
    return setting;
  }

  // The watchdog takes the list of queues when it starts on the port, so the list is written first.
  Setting with_watchdog(const Setting& want) const {
    tables.need("PFC_WD", "GLOBAL", {{"POLL_INTERVAL", fmt::to_string(interval)}}, want);
    const std::string time = fmt::to_string(std::max(interval, 200));
    const std::string own = "PFC_WD|" + port.now.name;
    ConfigFields fields = {{"action", "drop"}, {"detection_time", time}, {"restoration_time", time}};
    for (auto& [name, value] : fields) value = database.field(own, name).value_or(value);
    Setting setting = database.write(want, {{own, fields}});
    if (!lists_watched_queues(database)) return setting;
    const Setting list = database.write({}, {{key, {{"pfcwd_sw_enable", priority_list(wants.paused)}}}});
    setting.command = fmt::format("{} && {}", list.command, setting.command);
    setting.undo += " && " + list.undo;
    setting.entries.insert(list.entries.begin(), list.entries.end());
    return setting;
  }
};

}  // namespace

void add_sonic_queues(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  SharedTables tables{database, settings};
  std::vector<Setting> of_ports;
  const bool gets_pools =
      std::ranges::any_of(settings, [](const Setting& each) { return each.name == kBuffersSetting && each.is_due(); });
  const bool lacks_pools = database.under("BUFFER_POOL|").empty() && !gets_pools;
  const int interval = poll_interval(database);
  for (const ManagedPort& port : managed_ports(snapshot)) {
    QueueSettings wants = queue_settings_of(snapshot, port, port.now.qos);
    const PortQueues queues{database, tables, port, wants, lacks_pools, interval};
    if (wants.map) wants.map = queues.with_dscp_map(*wants.map);
    if (wants.pfc) wants.pfc = queues.with_pfc(*wants.pfc);
    if (wants.ecn) wants.ecn = queues.with_ecn(*wants.ecn);
    if (wants.watchdog && wants.pfc && !wants.pfc->matches) wants.watchdog->obstacle = wants.pfc->obstacle;
    if (wants.watchdog) wants.watchdog = queues.with_watchdog(*wants.watchdog);
    if (auto headroom = gets_pools ? std::nullopt : queues.headroom())
      add_to_port(port, std::move(*headroom), of_ports);
    for (Setting& setting : wants.all()) add_to_port(port, std::move(setting), of_ports);
  }
  settings.insert(settings.end(), of_ports.begin(), of_ports.end());
}

}  // namespace starctl::configure
