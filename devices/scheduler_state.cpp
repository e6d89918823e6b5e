#include "devices/scheduler_state.h"

#include "core/ipv4.h"

namespace starctl {

std::optional<std::string> SchedulerState::node_named(const std::string& host) const {
  if (nodes.contains(host)) return host;
  if (parse_ipv4(host)) return std::nullopt;
  if (const auto dot = host.find('.'); dot != std::string::npos)
    return nodes.contains(host.substr(0, dot)) ? std::optional(host.substr(0, dot)) : std::nullopt;
  const auto first = nodes.lower_bound(host + ".");
  const auto beyond = nodes.lower_bound(host + "/");
  return std::distance(first, beyond) == 1 ? std::optional(first->first) : std::nullopt;
}

}  // namespace starctl
