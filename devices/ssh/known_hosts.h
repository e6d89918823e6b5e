#pragma once

#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/result.h"

namespace starctl::ssh {

struct HostKey {
  std::string type;
  std::string base64;
};

// The known_hosts files of one configuration, read once and shared by all threads. Each hashed name has its own salt,
// so it cannot be looked up. Hashed lines are indexed by key instead, so checking a known key usually costs one HMAC.
class KnownHosts {
 public:
  explicit KnownHosts(const std::vector<std::string>& files);

  struct Entry {
    std::string names;  // patterns, or |1|salt|hash
    HostKey key;
    std::string file{};
  };

  // Whether known_hosts lists this key for the name. `name` is "host", or "[host]:port" if the port is not 22.
  bool vouches_for(const std::string& name, const HostKey& key) const;
  bool is_revoked(const HostKey& key) const { return revoked_.contains(key.base64); }
  bool has_authority_for(const std::string& name) const;

  // With `thorough`, hashed lines are tried as well, at one HMAC each.
  std::vector<Entry> entries_for(const std::string& name, bool thorough) const;

  Outcome remember(const std::string& file, const std::string& name, const HostKey& key, bool hashed);

 private:
  void add(Entry entry);

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string, std::vector<std::size_t>> by_name_;
  std::unordered_map<std::string, std::vector<std::size_t>> by_key_;
  std::vector<std::size_t> with_wildcards_;
  std::vector<std::size_t> hashed_;
  std::vector<Entry> authorities_;
  std::unordered_set<std::string> revoked_;
  mutable std::size_t last_hit_ = 0;
  bool has_appended_ = false;
};

}  // namespace starctl::ssh
