#pragma once

#include <string>
#include <vector>

#include "devices/ssh/config.h"

namespace starctl::ssh {

// The algorithms to offer, as plain lists. libssh does not understand ssh_config's "+", "-" and "^" prefixes.
struct Algorithms {
  std::string key_exchanges;
  std::string ciphers;
  std::string macs;
  std::string host_keys;
};

Algorithms choose_algorithms(const Settings& settings, const std::vector<std::string>& known_key_types);

}  // namespace starctl::ssh
