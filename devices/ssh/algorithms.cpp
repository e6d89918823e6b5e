#include "devices/ssh/algorithms.h"

#include <algorithm>

#include "core/text.h"

namespace starctl::ssh {
namespace {

// OpenSSH's defaults as far as libssh has them, cheapest first.
constexpr std::string_view kKeyExchanges =
    "curve25519-sha256,curve25519-sha256@libssh.org,ecdh-sha2-nistp256,ecdh-sha2-nistp384,ecdh-sha2-nistp521,"
    "diffie-hellman-group14-sha256,diffie-hellman-group-exchange-sha256,diffie-hellman-group16-sha512,"
    "diffie-hellman-group18-sha512";
constexpr std::string_view kCiphers =
    "aes128-gcm@openssh.com,aes256-gcm@openssh.com,chacha20-poly1305@openssh.com,aes128-ctr,aes192-ctr,aes256-ctr";
constexpr std::string_view kMacs =
    "hmac-sha2-256-etm@openssh.com,hmac-sha2-512-etm@openssh.com,hmac-sha2-256,hmac-sha2-512,hmac-sha1";
constexpr std::string_view kHostKeys =
    "ssh-ed25519,ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521,rsa-sha2-512,rsa-sha2-256";

std::vector<std::string> expanded(std::string_view defaults, std::string_view configured) {
  std::string list(configured.empty() || configured.starts_with('-') ? defaults : configured);
  if (configured.starts_with('+')) list = fmt::format("{},{}", defaults, configured.substr(1));
  if (configured.starts_with('^')) list = fmt::format("{},{}", configured.substr(1), defaults);
  std::vector<std::string> names;
  for (const auto name : split(list, ',')) {
    // libssh would offer a host certificate's algorithm, and then fail on the certificate.
    if (contains(name, "-cert-") ||
        (configured.starts_with('-') && matches_patterns(name, split(configured.substr(1), ','))))
      continue;
    if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
  }
  return names;
}

}  // namespace

Algorithms choose_algorithms(const Settings& settings, const std::vector<std::string>& known_key_types) {
  auto host_keys = expanded(kHostKeys, settings.host_key_algorithms);
  std::stable_partition(host_keys.begin(), host_keys.end(), [&](const std::string& algorithm) {
    const std::string type = algorithm.starts_with("rsa-") ? "ssh-rsa" : algorithm;
    return std::ranges::find(known_key_types, type) != known_key_types.end();
  });
  return {join(expanded(kKeyExchanges, settings.key_exchanges), ","), join(expanded(kCiphers, settings.ciphers), ","),
          join(expanded(kMacs, settings.macs), ","), join(host_keys, ",")};
}

}  // namespace starctl::ssh
