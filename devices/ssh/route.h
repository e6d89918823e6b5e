#pragma once

#include <map>
#include <memory>

#include "devices/ssh/keyring.h"
#include "devices/ssh/known_hosts.h"
#include "devices/ssh/revoked_keys.h"

namespace starctl::ssh {

// Everything needed to log in to one machine. It is built on the pool's thread and is read-only after that.
struct Route {
  Settings settings;
  Credentials credentials{};
  std::shared_ptr<KnownHosts> known_hosts{};
  std::shared_ptr<const RevokedKeys> revoked_keys{};
  std::shared_ptr<const Route> bastion{};  // routes through the same bastion share the pointer
};

class Router {
 public:
  Router(Config config, const PoolOptions& options)
      : config_(std::move(config)), options_(options), keyring_(options) {}

  Result<std::shared_ptr<const Route>> route_to(const Target& target);

 private:
  Result<std::shared_ptr<const Route>> complete(Settings settings, const std::optional<std::string>& password,
                                                int depth);
  Result<std::shared_ptr<const Route>> bastion_for(const std::string& jumps, int depth);

  Config config_;
  const PoolOptions& options_;
  Keyring keyring_;
  std::map<std::vector<std::string>, std::shared_ptr<KnownHosts>> known_hosts_;
  std::map<std::vector<std::string>, std::shared_ptr<const RevokedKeys>> revoked_keys_;
  std::map<std::string, std::shared_ptr<const Route>> bastions_;
};

}  // namespace starctl::ssh
