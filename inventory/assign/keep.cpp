#include "inventory/assign/keep.h"

#include "inventory/assign/used_networks.h"

namespace starctl {
namespace {

std::optional<PortId> same_port(const Inventory& from, PortId port, const Inventory& in) {
  const auto device = in.find_device(from.owner(port).name);
  return device ? in.find_port(*device, from[port].name) : std::nullopt;
}

void keep_pools(const Inventory& earlier, Inventory& plan) {
  if (!plan.loopback_pool) plan.loopback_pool = earlier.loopback_pool;
  if (!plan.asn_pool) plan.asn_pool = earlier.asn_pool;
  for (const Plane& old : earlier.planes()) {
    const auto id = plan.find_plane(old.name);
    if (!id || plan[*id].address_pool) continue;
    Plane plane = plan[*id];
    plane.address_pool = old.address_pool;
    if (old.bgp == Peering::unnumbered) plane.bgp = old.bgp;
    plan.replace_plane(*id, std::move(plane));
  }
}

}  // namespace

Outcome keep_assignments(const Inventory& earlier, Inventory& plan) {
  const UsedNetworks used(plan);
  const auto clash = [](const std::string& owner, const std::string& value) {
    return Error{fmt::format("--keep: the earlier plan gives {} {}, which this plan uses elsewhere", owner, value),
                 "Write the value that it should have into this plan."};
  };
  keep_pools(earlier, plan);
  for (const Device& old : earlier.devices()) {
    const auto id = plan.find_device(old.name);
    if (!id || plan[*id].is_host()) continue;
    if (old.asn && !plan[*id].asn) plan.set_asn(*id, *old.asn);
    if (!old.loopback || plan[*id].loopback) continue;
    if (used.contains(*old.loopback)) return clash(old.name, to_string(*old.loopback));
    plan.set_loopback(*id, *old.loopback);
  }
  // A network follows the end in the lower tier, so a host keeps its address if its cable has moved to another port.
  for (std::size_t i = 0; i < earlier.cables().size(); ++i) {
    auto [lower, upper] = ends_of(id_at<CableId>(i));
    if (earlier.owner(upper).role < earlier.owner(lower).role) std::swap(lower, upper);
    const auto port = same_port(earlier, lower, plan);
    if (!port || plan[*port].address || plan[peer_of(*port)].address) continue;
    for (const auto& [from, to] : {std::pair(lower, *port), {upper, peer_of(*port)}}) {
      const auto& address = earlier[from].address;
      if (address && used.contains(address->ip)) return clash(earlier.target_of(from), to_string(*address));
      if (address) plan.set_address(to, *address);
    }
  }
  return Done{};
}

}  // namespace starctl
