#pragma once

#include "configure/subject.h"

namespace starctl::configure {

// The tables of a SONiC switch that starctl may write, and what tells how to write them.
class ConfigDb {
 public:
  static std::string steps();
  static Result<ConfigDb> of(const Subject& subject);

  bool has(const std::string& key) const { return entries_.contains(key); }
  std::optional<std::string> field(const std::string& key, const std::string& name) const;
  ConfigEntries under(const std::string& prefix) const;  // by whole key

  // Gives the setting the commands that drop these keys and write these fields, and those that put all back.
  Setting write(Setting setting, const ConfigEntries& wanted, const std::vector<std::string>& dropped = {}) const;

  // How one table names an entry of another, which changed after release 202106.
  std::string reference(const std::string& table, const std::string& name) const;
  static std::string referred_name(const std::string& reference);

  std::uint32_t release() const { return release_; }
  std::string routing_mode() const;
  bool drives_bgp() const { return !routing_mode().starts_with("split"); }
  std::string why_unknown() const;  // blank for a known release and routing mode

 private:
  ConfigEntries entries_;
  std::uint32_t release_ = 0;
  std::string version_;
};

}  // namespace starctl::configure
