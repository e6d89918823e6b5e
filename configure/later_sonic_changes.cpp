#include "configure/bgp_settings.h"
#include "configure/later_changes.h"
#include "core/text.h"

namespace starctl::configure {
namespace {

constexpr const char* kNoFields = "NULL";

// Of `sonic-db-cli CONFIG_DB HSET KEY FIELD VALUE... >/dev/null`, any number of times.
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

std::optional<std::string> field_in(const ConfigEntries& entries, const std::string& key, const std::string& name) {
  const auto entry = entries.find(key);
  return entry != entries.end() && entry->second.contains(name) ? std::optional(entry->second.at(name)) : std::nullopt;
}

ConfigEntries entries_being_undone(const Undoing& undoing) {
  ConfigEntries all;
  for (const Setting* setting : undoing.undone) {
    for (const auto& [key, fields] : entries_set_by(setting->command)) all[key].insert(fields.begin(), fields.end());
  }
  return all;
}

// The database has every field that the apply wrote, or has each as it was before, or has been changed.
PresentValue value_in_database(const Undoing& undoing, const ConfigDb& database, const Setting& made,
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
  const auto planned = undoing.as_planned(made);
  if (differences.empty()) return planned.value_or(PresentValue{made.to});
  if (is_as_before) return {made.from};
  return planned && planned->is_changed ? *planned : PresentValue{join(differences, ", "), true};
}

// What others have put into or under an entry that the apply made.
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

// Another AS number ends every session, and the restart of FRR drops the neighbours that only vtysh knows. A switch
// that had a number before may have had neighbours too, but none of their sessions was up.
void add_others_peers(const Subject& subject, const ConfigDb& database, const ConfigEntries& own, const Setting& made,
                      std::vector<std::string>& dependents) {
  std::set<std::string> up;
  for (const BgpSession& session : port_table_of(subject.facts())->bgp.or_empty()) {
    if (session.is_up()) up.insert(session.peer);
  }
  std::set<std::string> peers;
  for (const auto& [key, fields] : database.under("BGP_NEIGHBOR|")) {
    const std::string peer(split(key, '|').back());
    if (!own.contains(key) && (!made.from || up.contains(lowercase(peer)))) peers.insert(peer);
  }
  for (const auto& peer : instance_in(subject).neighbours()) {
    if (database.under("BGP_NEIGHBOR|" + peer).empty() && !database.has("BGP_NEIGHBOR|default|" + peer))
      peers.insert(peer);
  }
  for (const auto& peer : peers) dependents.push_back("the BGP neighbour " + peer);
}

}  // namespace

std::optional<PresentValue> present_in_config_db(const Undoing& undoing, const ConfigDb& database,
                                                 const Setting& made) {
  const ConfigEntries written = entries_set_by(made.command);
  if (written.empty()) return std::nullopt;
  PresentValue present = value_in_database(undoing, database, made, written);
  const bool is_shared_table = made.name.starts_with("qos.");
  const bool made_its_entry = is_shared_table || (port_in(made, "bgp_peer") && !made.from);
  for (const auto& [key, fields] : written) {
    if (!made_its_entry && !fields.contains(kNoFields)) continue;
    const ConfigEntries own = entries_being_undone(undoing);
    add_others_entries(database, own, key, present.dependents);
    if (is_shared_table) add_references(database, own, key, present.dependents);
  }
  if (made.name == "bgp.asn")
    add_others_peers(undoing.subject, database, entries_being_undone(undoing), made, present.dependents);
  return present;
}

}  // namespace starctl::configure
