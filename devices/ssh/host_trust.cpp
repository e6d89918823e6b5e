#include "devices/ssh/host_trust.h"

namespace starctl::ssh {
namespace {

std::string known_name(const Settings& settings) {
  if (!settings.host_key_alias.empty()) return settings.host_key_alias;
  return settings.port == 22 ? settings.host_name : fmt::format("[{}]:{}", settings.host_name, settings.port);
}

}  // namespace

// These messages leave out the host's name, so that equal failures are grouped.
Error unknown_host_key() {
  return {
      "its host key is not in known_hosts",
      "Add the keys to known_hosts, or run once with --accept-new-host-keys to trust the keys that the hosts present.",
      ErrorKind::host_key};
}

Error changed_host_key(std::string_view file) {
  return {fmt::format("its host key has changed: {} has another", file),
          "If the host was reinstalled, remove the old key with `ssh-keygen -R HOST`. Otherwise the connection may be "
          "intercepted.",
          ErrorKind::host_key};
}

Error login_refused(std::string message) {
  return {
      std::move(message),
      "Check the user and key (ssh-add, IdentityFile). Give a password with --ask-password or --ask-switch-password; "
      "for certificates, Kerberos or hardware keys use --via ssh.",
      ErrorKind::login_refused};
}

Outcome check_host_key(const Route& route, const HostKey& key) {
  const Settings& settings = route.settings;
  KnownHosts& known = *route.known_hosts;
  const std::string name = known_name(settings);
  if (auto allowed = route.revoked_keys->check(key); !allowed) return allowed;
  if (known.is_revoked(key))
    return Error{"its host key is marked @revoked in known_hosts", "Give the host a new key.", ErrorKind::host_key};
  if (known.vouches_for(name, key)) return Done{};
  if (const auto others = known.entries_for(name, true); !others.empty()) return changed_host_key(others.front().file);
  // Like ssh, accept the key that is known for port 22 on the host's other ports too.
  if (settings.host_key_alias.empty() && known.vouches_for(settings.host_name, key)) return Done{};
  if (known.has_authority_for(name)) {
    return Error{"known_hosts trusts it by certificate, which the built-in client cannot check", "Use --via ssh.",
                 ErrorKind::host_key};
  }
  // KnownHostsCommand might pin another key, or revoke this one.
  if (settings.has_known_hosts_command) {
    return Error{"its host key is not in known_hosts, and the built-in client does not run KnownHostsCommand",
                 "Use --via ssh.", ErrorKind::host_key};
  }
  if (!settings.accepts_new_host_keys) return unknown_host_key();
  if (name.find_first_of(" \t\n,*?!") != std::string::npos)
    return Error{"its name cannot be written to known_hosts", "Give the device an `address`.", ErrorKind::host_key};
  const auto stored = known.remember(settings.user_known_hosts.empty() ? "" : settings.user_known_hosts.front(), name,
                                     key, settings.hash_known_hosts);
  if (stored) return Done{};
  return Error{"its new host key could not be stored: " + stored.error().message,
               "Set UserKnownHostsFile to a file that you can write.", ErrorKind::host_key};
}

std::vector<std::string> known_key_types(const Route& route, bool thorough) {
  std::vector<std::string> types;
  for (const auto& entry : route.known_hosts->entries_for(known_name(route.settings), thorough))
    types.push_back(entry.key.type);
  return types;
}

}  // namespace starctl::ssh
