#include "evidence/network_facts.h"

namespace starctl {

Count RdmaPort::preferred_gid() const {
  if (!gids) return std::nullopt;
  Count first;
  for (const Gid& gid : *gids) {
    if (gid.routable() && gid.is_ipv4) return gid.index;
    if (gid.routable() && !first) first = gid.index;
  }
  return first;
}

}  // namespace starctl
