#pragma once

#include "core/formats/fact_tree.h"
#include "core/text.h"
#include "devices/settings/snapshot.h"

namespace starctl::configure {

// The tables that `config qos reload` fills.
inline constexpr std::array kQosTables = {"PORT_QOS_MAP", "*_TO_*_MAP",   "MAP_PFC_PRIORITY_TO_QUEUE",
                                          "QUEUE",        "WRED_PROFILE", "BUFFER_*",
                                          "CABLE_LENGTH", "SCHEDULER"};

std::optional<std::string> field_in(const ConfigEntries& entries, const std::string& key, const std::string& name);

// The entries in the output of sonic-db-dump.
ConfigEntries entries_in(const FactTree& dump);
std::string dump_command(std::string_view table);  // for one table of CONFIG_DB

// The CONFIG_DB tables that starctl may write, and the SONiC release, which determines their format.
class ConfigDb {
 public:
  static constexpr const char* kMetadata = "DEVICE_METADATA|localhost";
  static constexpr const char* kSwitchState = "SWITCH_TABLE:switch";
  static constexpr std::array<std::uint32_t, 12> kReleases = {202012, 202106, 202111, 202205, 202211, 202305,
                                                              202311, 202405, 202411, 202505, 202511, 202605};

  static std::string steps(const Snapshot& snapshot);
  static Result<ConfigDb> of(const Snapshot& snapshot);

  bool has(const std::string& key) const { return entries_.contains(key); }
  std::optional<std::string> field(const std::string& key, const std::string& name) const {
    return field_in(entries_, key, name);
  }
  ConfigEntries under(const std::string& prefix) const;  // the entries whose key has this prefix
  std::optional<std::string> metadata(const std::string& name) const { return field(kMetadata, name); }
  // A field of a port in STATE_DB, or of the switch in APPL_DB.
  std::optional<std::string> state(const std::string& key, const std::string& name) const {
    return field_in(state_, key, name);
  }

  // Returns the setting with a command that deletes `dropped` and writes `wanted`, and with the undo for it.
  Setting write(Setting setting, const ConfigEntries& wanted, const std::vector<std::string>& dropped = {}) const;

  // The same for a setting that removes fields of one entry.
  Setting erase(Setting setting, const std::string& key, Keys fields) const;

  // A reference from one table to an entry of another. Its syntax changed after release 202106.
  std::string reference(const std::string& table, const std::string& name) const;
  static std::string referred_name(const std::string& reference);

  std::uint32_t release() const { return release_; }
  std::string routing_mode() const;
  bool drives_bgp() const { return !routing_mode().starts_with("split"); }  // whether CONFIG_DB generates frr.conf
  std::string why_unknown() const;  // empty for a known release and routing mode

 private:
  ConfigEntries entries_;
  ConfigEntries state_;
  std::uint32_t release_ = 0;
  std::string version_;
};

}  // namespace starctl::configure
