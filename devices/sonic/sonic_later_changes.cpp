#include "core/text.h"
#include "devices/linux/frr_settings.h"
#include "devices/sonic/sonic_configuration.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

constexpr const char* kNoFields = "NULL";

// The setting counts as changed unless its fields are all as the apply wrote them, or all as they were before.
PresentValue value_in_database(const RollbackState& state, const ConfigDb& database, const Setting& made,
                               const ConfigEntries& written) {
  const ConfigEntries earlier = entries_set_by(made.undo);
  std::vector<std::string> differences;
  bool is_as_before = true;
  for (const auto& [key, fields] : written) {
    for (const auto& [name, value] : fields) {
      auto now = database.field(key, name);
      if (name == kNoFields && database.has(key)) now = value;
      is_as_before = is_as_before && now == field_in(earlier, key, name);
      if (now != value)
        differences.push_back(name == kNoFields ? "no " + key : fmt::format("{} {}", name, now.value_or("unset")));
    }
  }
  const auto planned = state.as_planned(made);
  if (differences.empty()) return planned.value_or(PresentValue{made.to});
  if (is_as_before) return {made.from};
  return planned && planned->is_changed ? *planned : PresentValue{join(differences, ", "), true};
}

// Adds the fields and child entries that others have added to an entry which the apply created.
void add_others_entries(const ConfigDb& database, const ConfigEntries& own, const std::string& made_key,
                        std::vector<std::string>& dependents) {
  for (const auto& [key, fields] : database.under(made_key)) {
    if (key.starts_with(made_key + "|") && !own.contains(key)) dependents.push_back(key);
    if (key != made_key) continue;
    for (const auto& [name, value] : fields) {
      if (name != kNoFields && !field_in(own, key, name)) dependents.push_back(fmt::format("{} of {}", name, key));
    }
  }
}

void add_references(const ConfigDb& database, const ConfigEntries& own, const std::string& made_key,
                    std::vector<std::string>& dependents) {
  const std::string made_name = made_key.substr(made_key.find('|') + 1);
  for (const auto& [key, fields] : database.under("")) {
    for (const auto& [name, value] : fields) {
      if (ConfigDb::referred_name(value) == made_name && !field_in(own, key, name))
        dependents.push_back(fmt::format("{} of {}", name, key));
    }
  }
}

// Changing the ASN drops every session, and restarting FRR loses the neighbours that are not in CONFIG_DB. If the
// switch had an ASN before the apply, it may have had neighbours too, but none of their sessions was up.
// The factory's neighbours have been removed.
void add_others_peers(const RollbackState& state, const ConfigDb& database, const Setting& made,
                      std::vector<std::string>& dependents) {
  const Snapshot& snapshot = state.snapshot;
  const ConfigEntries own = entries_being_undone(state);
  const bool had_peers = made.from && !snapshot.was_applied(kPresetSetting);
  std::set<std::string> up;
  for (const BgpSession& session : port_table_of(snapshot.facts())->bgp.or_empty()) {
    if (session.is_up()) up.insert(session.peer);
  }
  std::set<std::string> peers;
  for (const auto& [key, fields] : database.under("BGP_NEIGHBOR|")) {
    const std::string peer(split(key, '|').back());
    if (!own.contains(key) && (!had_peers || up.contains(lowercase(peer)))) peers.insert(peer);
  }
  for (const auto& peer : instance_in(snapshot).neighbours()) {
    const auto made_it = [&](const Setting* each) {
      return port_in(*each, "bgp_peer") && each->to.value_or("").starts_with(peer + " ");
    };
    if (std::ranges::none_of(state.undone, made_it) && database.under("BGP_NEIGHBOR|" + peer).empty() &&
        !database.has("BGP_NEIGHBOR|default|" + peer))
      peers.insert(peer);
  }
  for (const auto& peer : peers) dependents.push_back("the BGP neighbour " + peer);
}

}  // namespace

// Parses every `sonic-db-cli CONFIG_DB HSET KEY FIELD VALUE... >/dev/null` in the command.
ConfigEntries entries_set_by(const std::string& command) {
  ConfigEntries entries;
  const auto words = shell_words_of(command);
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    if (words[i] != "CONFIG_DB" || words[i + 1] != "HSET") continue;
    ConfigFields& fields = entries[words[i + 2]];
    for (i += 3; i + 1 < words.size() && words[i] != ">/dev/null"; i += 2) fields[words[i]] = words[i + 1];
  }
  return entries;
}

ConfigEntries entries_being_undone(const RollbackState& state) {
  ConfigEntries all;
  for (const Setting* setting : state.undone) {
    for (const auto& [key, fields] : entries_set_by(setting->command)) all[key].insert(fields.begin(), fields.end());
  }
  return all;
}

std::optional<PresentValue> present_in_config_db(const RollbackState& state, const ConfigDb& database,
                                                 const Setting& made) {
  const ConfigEntries written = entries_set_by(made.command);
  if (written.empty()) return present_factory_setting(state, database, made);
  PresentValue present = value_in_database(state, database, made, written);
  const bool is_shared_table = made.name.starts_with("qos.");
  const bool made_its_entry = is_shared_table || (port_in(made, "bgp_peer") && !made.from);
  for (const auto& [key, fields] : written) {
    if (!made_its_entry && !fields.contains(kNoFields)) continue;
    const ConfigEntries own = entries_being_undone(state);
    add_others_entries(database, own, key, present.dependents);
    if (is_shared_table) add_references(database, own, key, present.dependents);
  }
  if (made.name == "bgp.asn") add_others_peers(state, database, made, present.dependents);
  return present;
}

}  // namespace starctl::configure
