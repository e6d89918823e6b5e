#include "inventory/assign/assign.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "core/host_set.h"
#include "core/text.h"
#include "inventory/assign/asn_paths.h"
#include "inventory/assign/used_networks.h"
#include "inventory/spelling.h"

// Each tier takes from its own part of a pool, in the order of racks, names and ports. The order of the sheet's rows
// does not matter. Racks that are added later come last in that order, so even a plan that is assigned afresh gives the
// earlier racks the same values again.
namespace starctl {
namespace {

constexpr Ipv4 kDefaultAddresses{0x0A100000};                   // 10.16.0.0/12
constexpr Ipv4 kDefaultLoopbacks{0x0A0F0000};                   // 10.15.0.0/16
constexpr AsnRange kDefaultAsns{4'200'000'001, 4'200'400'000};  // among the private ones of RFC 6996

// Hands out the numbers below `size`. Tier 0 starts at the first, tier 1 at half, and tier 2 at three quarters. A tier
// that outgrows its part continues wherever there is room.
class Slots {
 public:
  explicit Slots(std::uint64_t size) : size_(size), next_{0, size / 2, size / 4 * 3} {}

  std::optional<std::uint64_t> take(std::size_t tier, const std::function<bool(std::uint64_t)>& is_free) {
    std::uint64_t& next = next_.at(tier);
    for (std::uint64_t tried = 0; tried < size_; ++tried) {
      const std::uint64_t slot = std::exchange(next, (next + 1) % size_);
      if (is_free(slot)) return slot;
    }
    return std::nullopt;
  }

 private:
  std::uint64_t size_;
  std::array<std::uint64_t, 3> next_;
};

// Cuts a pool into networks of `host_bits`, and hands out those that nothing in the plan uses.
struct NetworkPool {
  static constexpr unsigned kMostSlotBits = 24;

  InterfaceAddress pool;
  unsigned host_bits;
  Slots slots{std::uint64_t{1} << std::min(pool.host_bits() - host_bits, kMostSlotBits)};

  InterfaceAddress network(std::uint64_t slot) const {
    return {address_numbered(number_of(pool.ip) + (AddressNumber{slot} << host_bits)),
            static_cast<std::uint8_t>(pool.prefix + pool.host_bits() - host_bits)};
  }
};

// A unique local prefix (RFC 4193), which follows from the cluster's name.
InterfaceAddress default_ipv6_pool(const std::string& cluster) {
  constexpr std::uint64_t kUniqueLocal = 0xFD;
  const std::uint64_t prefix = kUniqueLocal << 40U | name_hash(cluster);
  return {address_numbered(AddressNumber{prefix} << 80U), 48};
}

bool comes_before(const Device& a, const Device& b) {
  return a.rack != b.rack ? natural_less(a.rack, b.rack) : natural_less(a.name, b.name);
}

// 0 for the `lowest` role, 1 for the next, and 2 for all above.
std::size_t tier_above(Role lowest, Role role) {
  return std::min<std::size_t>(static_cast<std::size_t>(role) - static_cast<std::size_t>(lowest), 2);
}

// A BMC may be given as a URL, or with a port.
std::optional<IpAddress> address_in(std::string_view text) {
  if (const auto scheme = text.find("://"); scheme != std::string_view::npos) text.remove_prefix(scheme + 3);
  text = text.substr(0, text.find('/'));
  if (const auto bare = parse_ip_address(text)) return bare;
  return parse_ip_address(text.starts_with('[') ? text.substr(1, text.find(']') - 1) : text.substr(0, text.find(':')));
}

// On a Linux switch, eth0 may be any port. At a host's RoCE cable, Eth0 is short for Ethernet0.
bool ends_at_management_port(const Inventory& plan, CableId cable) {
  if (plan[plan[cable].plane].transport == Transport::roce && !plan.is_uplink(cable)) return false;
  return std::ranges::any_of(ends_of(cable), [&](PortId end) {
    if (plan.owner(end).is_host() || plan.owner(end).os == Os::linux || !is_management_port(plan[end].name))
      return false;
    std::vector<std::string_view> names;
    for (const PortId port : plan.ports_of(plan.device_at(end))) names.emplace_back(plan[port].name);
    return !is_short_for_ethernet0(plan[end].name, names);
  });
}

// Plain Ethernet beside an RDMA plane is usually the management or front-end network, whose addresses are the site's.
std::set<PlaneId> planes_to_assign(const Inventory& plan, std::optional<PlaneId> named) {
  const bool has_rdma =
      std::ranges::any_of(plan.planes(), [](const Plane& each) { return each.transport != Transport::ethernet; });
  std::set<PlaneId> for_management;
  for (std::size_t i = 0; i < plan.cables().size(); ++i) {
    if (ends_at_management_port(plan, id_at<CableId>(i))) for_management.insert(plan.cables()[i].plane);
  }
  std::set<PlaneId> planes;
  for (std::size_t i = 0; i < plan.planes().size(); ++i) {
    const auto id = id_at<PlaneId>(i);
    const bool is_usual =
        plan[id].transport == Transport::roce || plan[id].address_pool || (!has_rdma && !for_management.contains(id));
    if (plan[id].transport != Transport::infiniband && (named ? named == id : is_usual)) planes.insert(id);
  }
  return planes;
}

class Assigner {
 public:
  Assigner(const AssignChoices& choices, Inventory& plan)
      : choices_(choices), plan_(plan), planes_(planes_to_assign(plan, choices.plane)), used_(plan) {
    for (const Device& device : plan.devices()) {
      if (device.asn) used_asns_.insert(*device.asn);
    }
  }

  Result<std::vector<std::string>> run() {
    if (planes_.empty())
      return Error{choices_.plane ? fmt::format("the plane '{}' is InfiniBand", plan_[*choices_.plane].name)
                                  : "the plan has no RoCE plane",
                   "InfiniBand needs no addresses. To give them to a plane of plain Ethernet, name it with --plane."};
    Outcome step = Done{};
    for (const PlaneId plane : planes_) {
      if (step) step = choose_pool(plane);
    }
    if (step) step = assign_switches();
    if (step) step = assign_cables();
    if (!step) return step.error();
    if (!bonded_hosts_.empty())
      notes_.push_back(
          fmt::format("the bonds of {} got no address, because a bond needs a subnet that its switches "
                      "share; write it into the cable sheet",
                      fold_host_set({bonded_hosts_.begin(), bonded_hosts_.end()})));
    for (const PlaneId plane : planes_) {
      if (const auto cut = find_pair_cut_by_asns(plan_, plane))
        notes_.push_back(
            fmt::format("{} and {} will not learn each other's routes, because every path between them has "
                        "one ASN twice; give the switches on it ASNs of their own",
                        plan_[cut->first].name, plan_[cut->second].name));
    }
    return notes_;
  }

 private:
  bool is_chosen(PlaneId id) const { return planes_.contains(id); }

  // Routes to the fabric would otherwise hide a part of the management network.
  Outcome check_outside_management(const InterfaceAddress& pool, const char* flag) const {
    for (const Device& device : plan_.devices()) {
      for (const std::string& text : {device.name, device.address, device.bmc}) {
        const auto address = address_in(text);
        if (address && pool.contains(*address) && !used_.contains(*address))
          return Error{
              fmt::format("the pool {} contains {}, a management address of {}", to_string(pool), text, device.name),
              fmt::format("Give a network that the site does not use, with {}.", flag)};
      }
    }
    return Done{};
  }

  Outcome choose_pool(PlaneId id) {
    Plane plane = plan_[id];
    std::optional<bool> has_ipv6;
    for (const Cable& cable : plan_.cables()) {
      for (const Port& end : cable.ends) {
        if (cable.plane == id && end.address) has_ipv6 = end.address->ip.is_ipv6();
      }
    }
    const bool wants_ipv6 = choices_.ipv6 || has_ipv6.value_or(false);
    const InterfaceAddress pool = choices_.addresses.value_or(plane.address_pool.value_or(
        wants_ipv6 ? default_ipv6_pool(plan_.name) : InterfaceAddress{kDefaultAddresses, 12}));
    if (choices_.ipv6 && !pool.ip.is_ipv6())
      return Error{fmt::format("--ipv6: the pool of plane '{}' is {}", plane.name, to_string(pool)),
                   "Give an IPv6 network with --addresses."};
    if (has_ipv6.value_or(pool.ip.is_ipv6()) != pool.ip.is_ipv6())
      return Error{fmt::format("plane '{}' has IPv{} addresses, and the pool is {}", plane.name,
                               pool.ip.is_ipv6() ? 4 : 6, to_string(pool)),
                   "A plane has one address family. Give a pool of that family, or name another plane with --plane."};
    plane.address_pool = pool;
    if (choices_.unnumbered) plane.bgp = Peering::unnumbered;
    plan_.replace_plane(id, std::move(plane));
    return check_outside_management(pool, "--addresses");
  }

  std::optional<InterfaceAddress> take(const InterfaceAddress& pool, unsigned host_bits, std::size_t tier,
                                       const std::function<bool(const InterfaceAddress&)>& is_usable) {
    NetworkPool& from = pools_.try_emplace({pool, host_bits}, NetworkPool{pool, host_bits}).first->second;
    const auto slot = from.slots.take(
        tier, [&](std::uint64_t each) { return is_usable(from.network(each)) && !used_.overlaps(from.network(each)); });
    if (!slot) return std::nullopt;
    used_.add(from.network(*slot));
    return from.network(*slot);
  }

  // The switches of one tier with the same neighbours below share an ASN (RFC 7938). BGP then rejects every route that
  // goes down a tier and up again, and such routes can deadlock a lossless fabric.
  std::set<DeviceId> sharing_key(DeviceId id) const {
    std::set<DeviceId> below;
    for (const PortId port : plan_.ports_of(id)) {
      const Device& far = plan_.owner(peer_of(port));
      if (far.is_host() || far.role == plan_[id].role) return {};
      if (far.role < plan_[id].role) below.insert(plan_.device_at(peer_of(port)));
    }
    return below;
  }

  Outcome assign_asns(const std::vector<DeviceId>& switches) {
    const AsnRange pool = choices_.asns.value_or(plan_.asn_pool.value_or(kDefaultAsns));
    Slots slots(std::uint64_t{pool.last} - pool.first + 1);
    std::map<std::set<DeviceId>, std::set<Asn>> shared;
    for (const DeviceId id : switches) {
      if (const auto asn = plan_[id].asn) shared[sharing_key(id)].insert(*asn);
    }
    for (const DeviceId id : switches) {
      if (plan_[id].asn) continue;
      const auto key = sharing_key(id);
      std::set<Asn>& group = shared[key];
      if (key.empty() || group.size() != 1) {
        const auto slot = slots.take(tier_above(Role::leaf, plan_[id].role), [&](std::uint64_t each) {
          const auto asn = static_cast<Asn>(pool.first + each);
          return !is_reserved(asn) && !used_asns_.contains(asn);
        });
        if (!slot)
          return Error{fmt::format("the pool {} has no ASN left for {}", to_string(pool), plan_[id].name),
                       "Give a larger range with --asns."};
        const auto asn = static_cast<Asn>(pool.first + *slot);
        used_asns_.insert(asn);
        group.insert(asn);
        plan_.set_asn(id, asn);
      } else {
        plan_.set_asn(id, *group.begin());
      }
      plan_.asn_pool = pool;
    }
    if (choices_.asns) plan_.asn_pool = pool;
    return Done{};
  }

  static bool is_reserved(Asn asn) {
    constexpr Asn kTransition = 23456;  // stands for a 4-byte ASN on a 2-byte session
    return asn == kTransition || asn == UINT16_MAX || asn == UINT32_MAX;
  }

  Outcome assign_switches() {
    std::vector<DeviceId> switches;
    for (std::size_t i = 0; i < plan_.devices().size(); ++i) {
      const auto id = id_at<DeviceId>(i);
      const auto is_in_chosen_plane = [&](PortId port) { return is_chosen(plan_[cable_of(port)].plane); };
      if (!plan_[id].is_host() && std::ranges::any_of(plan_.ports_of(id), is_in_chosen_plane)) switches.push_back(id);
    }
    std::ranges::stable_sort(switches, [&](DeviceId a, DeviceId b) { return comes_before(plan_[a], plan_[b]); });
    const InterfaceAddress pool =
        choices_.loopbacks.value_or(plan_.loopback_pool.value_or(InterfaceAddress{kDefaultLoopbacks, 16}));
    if (std::ranges::any_of(switches, [&](DeviceId id) { return !plan_[id].loopback; })) {
      if (auto checked = check_outside_management(pool, "--loopbacks"); !checked) return checked;
    }
    for (const DeviceId id : switches) {
      if (plan_[id].loopback) continue;
      // People mistake x.x.x.0 for a network.
      const auto loopback = take(pool, 0, tier_above(Role::leaf, plan_[id].role),
                                 [](const InterfaceAddress& each) { return each.ip.bytes.back() != 0; });
      if (!loopback)
        return Error{fmt::format("the pool {} has no loopback left for {}", to_string(pool), plan_[id].name),
                     "Give a larger network with --loopbacks."};
      plan_.set_loopback(id, loopback->ip.as_ipv4().value_or(Ipv4{}));
      plan_.loopback_pool = pool;
    }
    if (choices_.loopbacks) plan_.loopback_pool = pool;
    return assign_asns(switches);
  }

  // The end in the lower tier. Within one tier, it is the end whose device comes first.
  PortId lower_end(CableId cable) const {
    const auto [a, b] = ends_of(cable);
    const Device& first = plan_.owner(a);
    const Device& second = plan_.owner(b);
    return (first.role != second.role ? first.role < second.role : comes_before(first, second)) ? a : b;
  }

  // Returns true if the port is a member of a bond.
  bool note_bond(PortId port) {
    const Device& host = plan_.owner(port);
    for (const auto& [bond, members] : host.bonds) {
      if (std::ranges::count(members, plan_[port].name) == 0) continue;
      const auto has_address = [&](const std::string& member) {
        const auto id = plan_.find_port(plan_.device_at(port), member);
        return id && plan_[*id].address;
      };
      if (std::ranges::none_of(members, has_address)) bonded_hosts_.insert(host.name);
      return true;
    }
    return false;
  }

  // Returns true if the cable ends at a switch's management port.
  bool note_management(CableId id) {
    if (!ends_at_management_port(plan_, id)) return false;
    if (plan_[plan_[id].plane].transport == Transport::roce && !plan_[id].ends[0].address)
      notes_.push_back(
          fmt::format("{}: {} got no address, because one end is named like a management port; if it is "
                      "not one, write its full name",
                      plan_.place_of(id), plan_.describe(id)));
    return true;
  }

  // One end has an address. Only on a point-to-point network does the other end's follow from it.
  void complete(PortId known, const InterfaceAddress& address) {
    if (const auto far = point_to_point_peer(address)) {
      plan_.set_address(peer_of(known), {*far, address.prefix});
    } else {
      notes_.push_back(fmt::format("{}: {} got no address, because {} at its other end is not a point-to-point network",
                                   plan_.place_of(cable_of(known)), plan_.target_of(peer_of(known)),
                                   to_string(address)));
    }
  }

  Outcome assign_cable(PortId lower) {
    const Plane& plane = plan_.plane_of(lower);
    const InterfaceAddress pool = plane.address_pool.value_or(InterfaceAddress{});
    // Switch chips have much more room for IPv6 routes up to /64 than for longer ones.
    const unsigned host_bits = pool.ip.is_ipv6() && pool.host_bits() > 64 ? 64 : 1;
    const auto network = take(pool, host_bits, tier_above(Role::host, plan_.owner(lower).role),
                              [](const InterfaceAddress& /*network*/) { return true; });
    if (!network)
      return Error{
          fmt::format("the pool {} has no network left for {}", to_string(pool), plan_.describe(cable_of(lower))),
          fmt::format("Give a larger network with --addresses. Each cable takes a /{}.",
                      pool.prefix + pool.host_bits() - host_bits)};
    const AddressNumber first = number_of(network->ip) + (host_bits == 1 ? 0 : 1);
    plan_.set_address(peer_of(lower), {address_numbered(first), network->prefix});
    plan_.set_address(lower, {address_numbered(first + 1), network->prefix});
    return Done{};
  }

  Outcome assign_cables() {
    std::vector<PortId> lower_ends;
    for (std::size_t i = 0; i < plan_.cables().size(); ++i) {
      const auto id = id_at<CableId>(i);
      const PortId lower = lower_end(id);
      if (!is_chosen(plan_[id].plane) || note_bond(lower) || note_management(id)) continue;
      const auto own = plan_[lower].address;
      const auto far = plan_[peer_of(lower)].address;
      if (own && !far) complete(lower, *own);
      if (far && !own) complete(peer_of(lower), *far);
      const bool is_unnumbered = plan_.is_uplink(id) && plan_.plane_of(lower).bgp == Peering::unnumbered;
      if (!own && !far && !is_unnumbered) lower_ends.push_back(lower);
    }
    std::ranges::stable_sort(lower_ends, [&](PortId a, PortId b) {
      return plan_.device_at(a) != plan_.device_at(b) ? comes_before(plan_.owner(a), plan_.owner(b))
                                                      : natural_less(plan_[a].name, plan_[b].name);
    });
    for (const PortId lower : lower_ends) {
      if (auto assigned = assign_cable(lower); !assigned) return assigned;
    }
    return Done{};
  }

  const AssignChoices& choices_;
  Inventory& plan_;
  std::set<PlaneId> planes_;
  UsedNetworks used_;
  std::set<Asn> used_asns_;
  std::map<std::pair<InterfaceAddress, unsigned>, NetworkPool> pools_;  // by the pool and the size of its networks
  std::set<std::string> bonded_hosts_;
  std::vector<std::string> notes_;
};

}  // namespace

Result<std::vector<std::string>> assign_missing(const AssignChoices& choices, Inventory& plan) {
  return Assigner(choices, plan).run();
}

AssignedCounts count_assigned(const Inventory& before, const Inventory& after) {
  AssignedCounts counts;
  for (std::size_t i = 0; i < after.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    counts.addresses += before[port].address != after[port].address ? 1 : 0;
    counts.kept += before[port].address ? 1 : 0;
  }
  for (std::size_t i = 0; i < after.devices().size(); ++i) {
    counts.loopbacks += before.devices()[i].loopback != after.devices()[i].loopback ? 1 : 0;
    counts.asns += before.devices()[i].asn != after.devices()[i].asn ? 1 : 0;
  }
  return counts;
}

}  // namespace starctl
