#include "inventory/assign/keep.h"

#include "core/host_set.h"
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

std::vector<std::string> settings_left_behind(const Inventory& earlier, const Inventory& plan) {
  std::map<std::string_view, std::vector<std::string>> owners;  // by key
  const auto compare = [&](std::string_view key, const std::string& owner, const auto& before, const auto& now) {
    if (before != now && now == std::remove_cvref_t<decltype(now)>{}) owners[key].push_back(owner);
  };
  for (const Plane& old : earlier.planes()) {
    const auto id = plan.find_plane(old.name);
    if (!id) continue;
    compare("mtu", old.name, old.mtu, plan[*id].mtu);
    compare("fec", old.name, old.fec, plan[*id].fec);
    compare("qos", old.name, old.qos, plan[*id].qos);
    compare("dscp", old.name, old.dscp, plan[*id].dscp);
    compare("routing", old.name, old.routing, plan[*id].routing);
  }
  for (const Device& old : earlier.devices()) {
    const auto id = plan.find_device(old.name);
    if (!id) continue;
    if (old.os != plan[*id].os) owners["os"].push_back(old.name);
    compare("profile", old.name, old.profile, plan[*id].profile);
    compare("address", old.name, old.address, plan[*id].address);
    compare("bmc", old.name, old.bmc, plan[*id].bmc);
    compare("ports", old.name, old.port_map, plan[*id].port_map);
    compare("bonds", old.name, old.bonds, plan[*id].bonds);
    compare("breakout", old.name, old.breakout, plan[*id].breakout);
  }
  std::vector<std::string> notes;
  notes.reserve(owners.size());
  for (const auto& [key, names] : owners)
    notes.push_back(fmt::format(
        "--keep: this plan lacks the earlier plan's `{}` for {}; copy it into cluster.yaml if it still holds", key,
        fold_host_set(names)));
  return notes;
}

}  // namespace starctl
