#include "devices/ssh/route.h"

#include "core/text.h"

namespace starctl::ssh {
namespace {

constexpr int kMaxJumps = 8;

// [ssh://][user@]host[:port], where an IPv6 host is in brackets.
std::pair<std::string, Overrides> parse_jump(std::string_view jump) {
  Overrides overrides;
  if (jump.starts_with("ssh://")) jump.remove_prefix(6);
  if (const auto at = jump.rfind('@'); at != std::string_view::npos) {
    overrides.user = jump.substr(0, at);
    jump.remove_prefix(at + 1);
  }
  const auto colon = jump.find(':', jump.starts_with('[') ? jump.find(']') : 0);
  if (colon != std::string_view::npos) overrides.port = jump.substr(colon + 1);
  jump = jump.substr(0, colon);
  return {std::string(jump.starts_with('[') ? jump.substr(1, jump.size() - 2) : jump), overrides};
}

}  // namespace

Result<std::shared_ptr<const Route>> Router::route_to(const Target& target) {
  auto settings = config_.resolve(target.name, {target.address, target.user, target.port});
  if (!settings) return settings.error();
  return complete(std::move(*settings), options_.passwords.for_login_to(target), 0);
}

Result<std::shared_ptr<const Route>> Router::complete(Settings settings, const std::optional<std::string>& password,
                                                      int depth) {
  settings.accepts_new_host_keys = settings.accepts_new_host_keys || options_.accept_new_host_keys;
  auto files = settings.user_known_hosts;
  files.insert(files.end(), settings.global_known_hosts.begin(), settings.global_known_hosts.end());
  auto& known_hosts = known_hosts_[files];
  if (!known_hosts) known_hosts = std::make_shared<KnownHosts>(files);
  auto& revoked_keys = revoked_keys_[settings.revoked_host_keys];
  if (!revoked_keys) revoked_keys = std::make_shared<const RevokedKeys>(settings.revoked_host_keys);

  Route route{settings, keyring_.for_login(settings, password), known_hosts, revoked_keys};
  if (!settings.proxy_jump.empty()) {
    auto bastion = bastion_for(settings.proxy_jump, depth + 1);
    if (!bastion) return bastion;
    route.bastion = *bastion;
  }
  return std::make_shared<const Route>(std::move(route));
}

// The last of the jumps is the bastion, and is reached through those before it.
Result<std::shared_ptr<const Route>> Router::bastion_for(const std::string& jumps, int depth) {
  if (bastions_.contains(jumps)) return bastions_.at(jumps);
  if (depth > kMaxJumps)
    return Error{fmt::format("ProxyJump {} leads back to itself", jumps),
                 "Give the bastion 'ProxyJump none' in the SSH configuration."};
  const auto comma = jumps.rfind(',');
  const auto [alias, overrides] = parse_jump(std::string_view(jumps).substr(comma + 1));
  auto settings = config_.resolve(alias, overrides);
  if (!settings) return settings.error();
  if (comma != std::string::npos) {
    settings->proxy_jump = jumps.substr(0, comma);
    settings->proxy_command.clear();
  }
  auto route = complete(std::move(*settings), options_.passwords.login, depth);
  if (route) bastions_[jumps] = *route;
  return route;
}

}  // namespace starctl::ssh
