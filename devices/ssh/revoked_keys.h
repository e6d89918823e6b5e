#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "devices/ssh/known_hosts.h"

namespace starctl::ssh {

// The RevokedHostKeys files, read once. Each lists public keys, or is a key revocation list (KRL) from `ssh-keygen -k`.
class RevokedKeys {
 public:
  explicit RevokedKeys(const std::vector<std::string>& files);

  // As in OpenSSH, every key is refused if one of the files cannot be read completely.
  Outcome check(const HostKey& key) const;

 private:
  Outcome read_list(std::string_view text);
  Outcome read_krl(std::string_view bytes);

  std::unordered_set<std::string> keys_;          // in SSH's wire format
  std::unordered_set<std::string> fingerprints_;  // SHA-1 or SHA-256 of that
  std::optional<Error> failure_;
};

Error revoked_host_key();
Error unreadable_revoked_keys(std::string_view cause);

}  // namespace starctl::ssh
