#include "checks/link/links.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

Opinion mtu_of_link(const Link& link) {
  const auto mtus = link.both(&LinkPort::mtu);
  const auto text = [&](std::size_t end) {
    return mtus.at(end) ? fmt::to_string(mtus.at(end).value_or(0)) : "not read";
  };
  const std::string observed = link.side_by_side(text(0), text(1));
  if (!mtus[0] && !mtus[1]) return untold({"neither end gives its MTU"});
  const std::uint32_t planned = link.plane().transport == Transport::infiniband ? 0 : link.plane().mtu.value_or(0);
  for (std::size_t end = 0; end < 2; ++end) {
    const auto own = mtus.at(end);
    if (own && *own < planned) return bad(fmt::format("at least {}", planned), observed);
    if (own && link.device(1 - end).is_host() && mtus.at(1 - end) > own)
      return bad("a port that carries what the host sends", observed);
  }
  if (mtus[0] && mtus[1] && mtus[0] != mtus[1] && link.cluster.inventory.is_trunk(link.cable))
    return doubtful("one MTU at both ends", observed);
  return fine("the ends agree");
}

}  // namespace

Check link_mtu() {
  return {{.id = "link.mtu",
           .summary = "both ends carry the plane's MTU",
           .reads = "Both ends' MTU.",
           .why = "Small packets cross a narrow port, and full-size ones vanish.",
           .remedy = "Set the MTU at the narrow end."},
          each_link(mtu_of_link)};
}

}  // namespace starctl::checks
