#include "checks/link/links.h"

namespace starctl::checks {
namespace {

PortResult mtu_of_link(const Link& link) {
  const auto mtus = link.both(&LinkPort::mtu);
  const auto text = [&](std::size_t end) {
    return mtus.at(end) ? fmt::to_string(mtus.at(end).value_or(0)) : "not read";
  };
  const std::string observed = link.side_by_side(text);
  if (!mtus[0] && !mtus[1]) return undetermined({"neither end reports its MTU"});
  const std::uint32_t planned = link.plane().transport == Transport::infiniband ? 0 : link.plane().mtu.value_or(0);
  for (std::size_t end = 0; end < 2; ++end) {
    const auto own = mtus.at(end);
    if (own && *own < planned) return failed(fmt::format("at least {}", planned), observed);
    if (own && link.device(1 - end).is_host() && mtus.at(1 - end) > own)
      return failed("an MTU at least as large as the host's", observed);
  }
  if (planned > 0) return passed("the ends carry the plane's packets");
  if (mtus[0] && mtus[1] && mtus[0] != mtus[1] && link.cluster.inventory.is_uplink(link.cable))
    return warned("the same MTU at both ends", observed);
  return passed("the ends agree");
}

}  // namespace

Check link_mtu() {
  return {{.id = "link.mtu",
           .summary = "both ends of each cable have an MTU that carries the plane's full-size packets",
           .reads = "The MTU of the ports at both ends of each cable.",
           .why = "A port with too small an MTU passes small packets and silently drops full-size ones.",
           .remedy = "Raise the MTU at the end where it is smaller."},
          each_link(mtu_of_link)};
}

}  // namespace starctl::checks
