#include "core/text.h"
#include "devices/settings/planned_settings.h"
#include "devices/sonic/sonic_configuration.h"

namespace starctl::configure {
namespace {

constexpr const char* kOwnName = "STARCTL";
constexpr std::uint32_t kFirstWithSoftwareWatchdog = 202205;

// The QoS tables that ports refer to. starctl creates its own, because the site's may be used by unplanned ports.
struct SharedTables {
  const ConfigDb& database;
  std::vector<Setting>& settings;
  std::map<std::string, std::size_t> indexes{};

  // Adds the entry that the setting `user` needs, and returns the reference to it.
  std::string need(const std::string& table, const std::string& name, const ConfigFields& fields, const Setting& user) {
    const std::string key = fmt::format("{}|{}", table, name);
    const auto [index, is_new] = indexes.try_emplace(key, settings.size());
    if (is_new)
      settings.push_back(database.write(
          {fmt::format("qos.{}.{}", lowercase(table), name),
           database.has(key) ? std::optional("present") : std::nullopt, "present", true, SettingStep::queues},
          {{key, fields}}));
    if (user.is_due() && !database.has(key)) settings[index->second].matches = false;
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
    const std::string name =
        fmt::format("{}_{}_{}{}{}", kOwnName, wants.dscp, wants.priority, base.empty() ? "" : "_", base);
    ConfigFields fields = {{"dscp_to_tc_map", tables.need("DSCP_TO_TC_MAP", want.matches ? base : name, map, want)}};
    add_if_missing(fields, "tc_to_queue_map", "TC_TO_QUEUE_MAP", kOwnName, identity_map(), want);
    return database.write(want, {{key, fields}});
  }

  Setting with_pfc(Setting want) const {
    ConfigFields fields = {{"pfc_enable", priority_list(wants.paused)}};
    if (database.release() >= kFirstWithSoftwareWatchdog) fields["pfcwd_sw_enable"] = priority_list(wants.paused);
    if (wants.paused.empty()) return database.write(want, {{key, fields}});
    if (database.under("BUFFER_POOL|").empty())
      want.obstacle =
          "the switch has no buffer pools, and their sizes must come from its vendor: run `config qos reload`";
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

  Setting with_watchdog(const Setting& want) const {
    tables.need("PFC_WD", "GLOBAL", {{"POLL_INTERVAL", "200"}}, want);
    return database.write(want, {{"PFC_WD|" + port.now.name,
                                  {{"action", "drop"}, {"detection_time", "200"}, {"restoration_time", "200"}}}});
  }
};

}  // namespace

void add_sonic_queues(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  SharedTables tables{database, settings};
  std::vector<Setting> of_ports;
  for (const ManagedPort& port : managed_ports(snapshot)) {
    QueueSettings wants = queue_settings_of(snapshot, port, port.now.qos);
    const PortQueues queues{database, tables, port, wants};
    if (wants.map) wants.map = queues.with_dscp_map(*wants.map);
    if (wants.pfc) wants.pfc = queues.with_pfc(*wants.pfc);
    if (wants.ecn) wants.ecn = queues.with_ecn(*wants.ecn);
    if (wants.watchdog && wants.pfc && !wants.pfc->matches) wants.watchdog->obstacle = wants.pfc->obstacle;
    if (wants.watchdog) wants.watchdog = queues.with_watchdog(*wants.watchdog);
    for (Setting& setting : wants.all()) add_to_port(port, std::move(setting), of_ports);
  }
  settings.insert(settings.end(), of_ports.begin(), of_ports.end());
}

}  // namespace starctl::configure
