#pragma once

#include <string>
#include <vector>

#include "core/result.h"

namespace starctl::ssh {

// What a user's configuration says about one destination, with ssh's defaults filled in and % tokens expanded.
struct Settings {
  std::string alias;  // as asked for
  std::string host_name{};
  std::uint16_t port = 22;
  std::string user{};
  std::vector<std::string> identity_files{};
  bool identity_files_are_defaults = false;
  bool identities_only = false;
  std::string agent_socket{};
  std::vector<std::string> user_known_hosts{};
  std::vector<std::string> global_known_hosts{};
  std::vector<std::string> revoked_host_keys{};
  bool has_known_hosts_command = false;
  std::string host_key_alias{};
  bool accepts_new_host_keys = false;
  bool hash_known_hosts = false;
  bool batch_mode = false;
  bool uses_keys = true;
  bool uses_password = true;
  int address_family = 0;
  int connect_timeout_seconds = 0;
  std::string proxy_jump{};
  std::string proxy_command{};
  std::string key_exchanges{};  // these four as written, perhaps starting with + - or ^
  std::string ciphers{};
  std::string macs{};
  std::string host_key_algorithms{};
};

// What ssh would be given on its command line.
struct Overrides {
  std::string host_name{};
  std::string user{};
  std::string port{};
};

// ssh_config(5), read once. libssh's own reader parses the files again for each session, hides ProxyJump and drops
// several keywords; `ssh -G` costs a process for each host. Tests compare this reader with `ssh -G`.
class Config {
 public:
  // With an empty path, the user's and the system's files; "none" reads nothing.
  static Result<Config> load(const std::string& path);

  Result<Settings> resolve(const std::string& alias, const Overrides& overrides = {}) const;

  struct Line {
    std::string keyword;  // in lower case
    std::vector<std::string> arguments;
    std::string raw{};    // the arguments as written
    std::string place{};  // FILE:LINE
    std::vector<std::vector<Line>> included{};
  };

 private:
  std::vector<std::vector<Line>> files_;
};

// Whether a name matches any of the patterns and none of those that start with "!".
bool matches_patterns(std::string_view name, const std::vector<std::string_view>& patterns);

struct LocalUser {
  std::string name;
  std::string home;
};
const LocalUser& local_user();

}  // namespace starctl::ssh
