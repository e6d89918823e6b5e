#include "devices/sonic/config_db.h"

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl::configure {
namespace {

// Only these tables are read, because the whole database contains the switch's secrets.
std::vector<const char*> tables_to_read() {
  std::vector<const char*> tables = {
      "DEVICE_METADATA",    "PORT",         "BREAKOUT_CFG", "INTERFACE", "LOOPBACK_INTERFACE", "VLAN_MEMBER",
      "PORTCHANNEL_MEMBER", "BGP_NEIGHBOR", "PFC_WD"};
  std::ranges::copy(kQosTables, std::back_inserter(tables));
  return tables;
}

constexpr std::uint32_t kLastWithBrackets = 202106;  // the last release that writes a reference as [TABLE|NAME]

std::string database_command(std::string_view verb, const std::string& key) {
  return fmt::format("sonic-db-cli CONFIG_DB {} {}", verb, shell_quote(key));
}

// Redis has no empty hash, so SONiC stores NULL for one.
std::string set_command(const std::string& key, const ConfigFields& fields) {
  std::string command = database_command("HSET", key);
  if (fields.empty()) command += " NULL NULL";
  for (const auto& [name, value] : fields) command += fmt::format(" {} {}", shell_quote(name), shell_quote(value));
  return command + " >/dev/null";
}

std::string version_field(const std::string& text, std::string_view key) {
  return replace_all(trim(text_between(fmt::format("\n{}\n", text), fmt::format("\n{}:", key), "\n")), "'", "");
}

}  // namespace

ConfigEntries entries_in(const FactTree& dump) {
  ConfigEntries entries;
  for (const FactTree& entry : dump.children) {
    ConfigFields& fields = entries[entry.key];
    for (const FactTree& field : entry["value"].children) fields[field.key] = field.text;
  }
  return entries;
}

std::string dump_command(std::string_view table) {
  return fmt::format("sonic-db-dump -n CONFIG_DB -y -k '{}|*'", table);
}

std::string ConfigDb::steps(const Snapshot& snapshot) {
  std::string steps = R"(step version cat /etc/sonic/sonic_version.yml
step 'port state' try_root sonic-db-dump -n STATE_DB -y -k 'PORT_TABLE|*'
step 'switch state' try_root sonic-db-dump -n APPL_DB -y -k SWITCH_TABLE:switch
)";
  for (const char* table : tables_to_read())
    steps += fmt::format("step {} try_root {}\n", shell_quote(table), dump_command(table));
  steps += R"sh(metadata() { try_root sonic-db-cli CONFIG_DB HGET 'DEVICE_METADATA|localhost' "$1"; }
platform=/usr/share/sonic/device/$(metadata platform)
step 'hwsku files' ls "$platform/$(metadata hwsku)/"
)sh";
  const bool lacks_a_port =
      std::ranges::any_of(managed_ports(snapshot), [](const ManagedPort& port) { return port.now.name.empty(); });
  if (lacks_a_port || !snapshot.device().breakout.empty()) steps += "step platform cat \"$platform/platform.json\"\n";
  return steps;
}

Result<ConfigDb> ConfigDb::of(const Snapshot& snapshot) {
  ConfigDb database;
  for (const char* table : tables_to_read()) {
    const auto dump = json_of(snapshot.answers, table);
    if (!dump) return dump.error();
    database.entries_.merge(entries_in(*dump));
  }
  for (const char* step : {"port state", "switch state"}) {
    if (const auto dump = json_of(snapshot.answers, step)) database.state_.merge(entries_in(*dump));
  }
  const std::string version = snapshot.answer("version");
  database.version_ = version_field(version, "build_version");
  for (const char* key : {"release", "branch"}) {
    if (database.release_ == 0)
      database.release_ = parse_number<std::uint32_t>(version_field(version, key)).value_or(0);
  }
  // A build of a release branch may name it only in its version, as in SONiC.202411.12-1a2b3c or 20241110.12.
  for (const std::uint32_t release : kReleases) {
    const std::string name = fmt::to_string(release);
    if (database.release_ == 0 &&
        (database.version_.starts_with(name) || database.version_.starts_with("SONiC." + name)))
      database.release_ = release;
  }
  return database;
}

std::optional<std::string> field_in(const ConfigEntries& entries, const std::string& key, const std::string& name) {
  const auto entry = entries.find(key);
  return entry != entries.end() && entry->second.contains(name) ? std::optional(entry->second.at(name)) : std::nullopt;
}

ConfigEntries ConfigDb::under(const std::string& prefix) const {
  ConfigEntries found;
  for (auto at = entries_.lower_bound(prefix); at != entries_.end() && at->first.starts_with(prefix); ++at)
    found.insert(*at);
  return found;
}

Setting ConfigDb::write(Setting setting, const ConfigEntries& wanted, const std::vector<std::string>& dropped) const {
  std::vector<std::string> commands;
  std::vector<std::string> undo;
  for (const auto& key : dropped) {
    commands.push_back(database_command("DEL", key) + " >/dev/null");
    undo.push_back(set_command(key, entries_.at(key)));
  }
  for (const auto& [key, fields] : wanted) {
    if (has(key) && fields.empty()) continue;
    commands.push_back(set_command(key, fields));
    // Redis deletes a key together with its last field. So each of two settings that share a new key undoes only its
    // own fields.
    if (fields.empty()) undo.push_back(database_command("DEL", key) + " >/dev/null");
    ConfigFields before;
    std::string added;
    for (const auto& [name, value] : fields) {
      if (const auto old = field(key, name)) before[name] = *old;
      if (!before.contains(name)) added += " " + shell_quote(name);
    }
    if (!before.empty()) undo.push_back(set_command(key, before));
    if (!added.empty()) undo.push_back(fmt::format("{}{} >/dev/null", database_command("HDEL", key), added));
  }
  std::ranges::reverse(undo);
  setting.command = commands.empty() ? "true" : join(commands, " && ");
  setting.undo = undo.empty() ? "true" : join(undo, " && ");
  setting.keeper = Persistence::config_db;
  setting.entries = wanted;
  return setting;
}

Setting ConfigDb::erase(Setting setting, const std::string& key, Keys fields) const {
  ConfigFields before;
  std::string command = database_command("HDEL", key);
  for (const auto name : fields) {
    command += fmt::format(" {}", name);
    if (const auto old = field(key, std::string(name))) before[std::string(name)] = *old;
  }
  setting.command = command + " >/dev/null";
  setting.undo = before.empty() ? "true" : set_command(key, before);
  setting.keeper = Persistence::config_db;
  return setting;
}

std::string ConfigDb::reference(const std::string& table, const std::string& name) const {
  return release_ <= kLastWithBrackets ? fmt::format("[{}|{}]", table, name) : name;
}

std::string ConfigDb::referred_name(const std::string& reference) {
  return reference.starts_with('[') ? std::string(text_between(reference, "|", "]")) : reference;
}

std::string ConfigDb::routing_mode() const {
  return field(kMetadata, "docker_routing_config_mode").value_or("separated");
}

std::string ConfigDb::why_unknown() const {
  if (std::ranges::count(kReleases, release_) == 0)
    return fmt::format("SONiC {} is not supported; the supported releases are {} to {}",
                       version_.empty() ? "(unknown version)" : version_, kReleases.front(), kReleases.back());
  if (field(kMetadata, "frr_mgmt_framework_config") == "true")
    return "SONiC's FRR management framework is enabled, and starctl does not support its BGP tables";
  if (equals_any(routing_mode(), {"separated", "unified", "split", "split-unified"})) return "";
  return fmt::format("SONiC's routing mode '{}' is not supported", routing_mode());
}

}  // namespace starctl::configure
