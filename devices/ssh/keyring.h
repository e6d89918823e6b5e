#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/os/fd.h"
#include "devices/ssh/config.h"
#include "devices/transport/options.h"

struct ssh_key_struct;

namespace starctl::ssh {

using Key = std::shared_ptr<ssh_key_struct>;

// A private key, decrypted once. libssh does not promise that threads can share one, so each session takes a copy.
class Identity {
 public:
  explicit Identity(Key key) : key_(std::move(key)) {}
  Key copy() const;

 private:
  Key key_;
  mutable std::mutex mutex_;
};

// One way to log in.
struct Credential {
  enum class Kind { key, agent, password, keyboard };

  Kind kind;
  std::string source;  // a file, a socket or "a password"
  std::shared_ptr<const Identity> identity{};
  std::string password{};
};

struct Credentials {
  std::vector<Credential> in_order;
  std::vector<std::string> unusable;  // what the user may have expected to be tried, and why it is not
};

class Keyring {
 public:
  explicit Keyring(const PoolOptions& options) : options_(options) {}
  Credentials for_login(const Settings& settings, const std::optional<std::string>& password);

 private:
  Result<std::shared_ptr<const Identity>> load(const std::string& file, bool may_ask) const;
  const Outcome& check_agent(const std::string& socket);

  const PoolOptions& options_;
  std::map<std::string, Result<std::shared_ptr<const Identity>>> files_;
  std::map<std::string, Outcome> agents_;
};

Fd connect_to_agent(const std::string& socket);

}  // namespace starctl::ssh
