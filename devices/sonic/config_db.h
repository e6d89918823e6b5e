#pragma once

#include "devices/settings/snapshot.h"

namespace starctl::configure {

std::optional<std::string> field_in(const ConfigEntries& entries, const std::string& key, const std::string& name);

// The CONFIG_DB tables that starctl may write, and the SONiC release, which determines their format.
class ConfigDb {
 public:
  static std::string steps();
  static Result<ConfigDb> of(const Snapshot& snapshot);

  bool has(const std::string& key) const { return entries_.contains(key); }
  std::optional<std::string> field(const std::string& key, const std::string& name) const {
    return field_in(entries_, key, name);
  }
  ConfigEntries under(const std::string& prefix) const;  // the entries whose key has this prefix

  // Returns the setting with a command that deletes `dropped` and writes `wanted`, and with the undo for it.
  Setting write(Setting setting, const ConfigEntries& wanted, const std::vector<std::string>& dropped = {}) const;

  // A reference from one table to an entry of another. Its syntax changed after release 202106.
  std::string reference(const std::string& table, const std::string& name) const;
  static std::string referred_name(const std::string& reference);

  std::uint32_t release() const { return release_; }
  std::string routing_mode() const;
  bool drives_bgp() const { return !routing_mode().starts_with("split"); }  // whether CONFIG_DB generates frr.conf
  std::string why_unknown() const;  // empty for a known release and routing mode

 private:
  ConfigEntries entries_;
  std::uint32_t release_ = 0;
  std::string version_;
};

}  // namespace starctl::configure
