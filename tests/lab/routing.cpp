#include "tests/lab/routing.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <thread>

#include "core/text.h"
#include "inventory/topology.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/fabric_style.h"
#include "tests/lab/overlay.h"
#include "tests/lab/queue_pair_hash.h"

namespace starctl {
namespace embedded {
std::string_view switch_systemctl_standin();
}
}  // namespace starctl

namespace starctl::lab {
namespace {

constexpr const char* kShallowQueue = " root tbf rate 10gbit burst 256k limit 125000";  // 100 us of the port's speed

constexpr Millis kRoutingPause{150};
// Longer than BGP's hold time of 60 s, after which a session that is stuck starts again.
constexpr Millis kRoutingStall{90'000};

// An AS for each switch makes BGP's shortest paths the graph's, whatever its shape.
std::string bgp_config(const Inventory& inventory, DeviceId node) {
  const bool is_unnumbered = fabric_has(FabricOption::unnumbered);
  std::string neighbours;
  std::string activations;
  std::string networks =
      is_tunnel_end(inventory, node) ? fmt::format("  network {}/32\n", to_string(loopback_address(node))) : "";
  for (const PortId port : live_ports(inventory, node)) {
    const PortId peer = peer_of(port);
    if (inventory.owner(peer).is_host()) {
      if (!fabric_has(FabricOption::evpn)) networks += fmt::format("  network {}\n", fabric_network_of(cable_of(port)));
      continue;
    }
    const std::string name = is_unnumbered ? interface_of(inventory, port) : to_string(fabric_address_of(peer));
    neighbours += fmt::format(" neighbor {}{} remote-as {}\n neighbor {} timers connect 1\n", name,
                              is_unnumbered ? " interface" : "", asn_of(inventory[peer].device), name);
    activations += fmt::format("  neighbor {} activate\n", name);
  }
  std::string config = fmt::format(
      "frr defaults datacenter\nrouter bgp {}\n bgp router-id {}\n no bgp ebgp-requires-policy\n bgp bestpath as-path "
      "multipath-relax\n timers bgp 20 60\n coalesce-time 50\n{}{}  maximum-paths 64\n{} exit-address-family\n",
      asn_of(node), to_string(loopback_address(node)), neighbours,
      fabric_has(FabricOption::ipv6) ? " address-family ipv6 unicast\n" + activations
                                     : " address-family ipv4 unicast\n",
      networks);
  if (fabric_has(FabricOption::evpn))
    config += fmt::format(" address-family l2vpn evpn\n{}{} exit-address-family\n", activations,
                          is_tunnel_end(inventory, node) ? "  advertise-all-vni\n  advertise-svi-ip\n" : "");
  return config;
}

// SONiC's policer for packets whose TTL runs out.
constexpr std::string_view kPolicer = R"(table inet copp {
  limit answers { rate over 600/second burst 600 packets; }
  chain out {
    type filter hook output priority 0;
    icmp type time-exceeded limit name answers drop
    icmpv6 type time-exceeded limit name answers drop
  }
}
)";

// A SONiC switch forwards in its chip, whatever its configuration.
std::string forwarding_script(DeviceId node, bool with_ipv6) {
  // Policy 3 hashes the packet's own five-tuple; policy 1 would take a hash left on it by the sending socket.
  return fmt::format("{}{}seed=/proc/sys/net/ipv4/fib_multipath_hash_seed\n[ ! -e $seed ] || echo {} >$seed\n",
                     sysctls({{"ipv4/ip_forward", "1"},
                              {"ipv4/fib_multipath_hash_policy", "3"},
                              {"ipv4/fib_multipath_hash_fields", "0x37"}}),
                     with_ipv6 || fabric_has(FabricOption::ipv6) || fabric_has(FabricOption::unnumbered)
                         ? sysctls({{"ipv6/conf/all/forwarding", "1"},
                                    {"ipv6/fib_multipath_hash_policy", "3"},
                                    {"ipv6/fib_multipath_hash_fields", "0x37"}})
                         : "",
                     hash_seed_of(node));
}

// With the kernel's next-hop groups, FRR 8 does not restore a path after its port has flapped.
constexpr std::string_view kStartFrr = R"sh(echo service integrated-vtysh-config >/etc/frr/vtysh.conf
echo no zebra nexthop kernel enable >/etc/frr/zebra.conf
install -d -o frr -g frr /run/frr
start() { $1 -d -P 0 --limit-fds 1024 -f /etc/frr/$1.conf >/var/log/$1.log 2>&1 || { cat /var/log/$1.log; exit 1; }; }
start zebra
! grep -q bgpd=yes /etc/frr/daemons || start bgpd
)sh";
constexpr std::string_view kStartBgpdOnRequest = R"sh(mkfifo /run/frr/start-bgpd
sh -c 'while read -r _ </run/frr/start-bgpd; do bgpd -d -P 0 --limit-fds 1024 -f /etc/frr/bgpd.conf; done' >/dev/null 2>&1 &
)sh";

// The next hops that BGP should have given it and, at a tunnel's end, the other ends' entries.
std::size_t expected_entries(const Inventory& inventory, const std::vector<Topology>& planes, DeviceId node) {
  std::size_t total = 0;
  std::set<DeviceId> leaves;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const Topology& topology = planes[index_of(inventory[cable_of(port)].plane)];
    if (!inventory.owner(port).is_host() || !topology.has(cable_of(port))) continue;
    const DeviceId leaf = topology.far_device(port);
    if (!leaves.insert(leaf).second && fabric_has(FabricOption::evpn)) continue;
    total += std::min<std::size_t>(topology.next_hops_to(node, leaf).size(), 64);
  }
  return total + (is_tunnel_end(inventory, node) ? 2 * (leaves.size() - 1) : 0);
}

}  // namespace

std::string sysctls(std::initializer_list<std::pair<std::string_view, std::string_view>> settings) {
  std::string script;
  for (const auto& [name, value] : settings) script += fmt::format("echo {} >/proc/sys/net/{}\n", value, name);
  return script;
}

std::string usual_queue_command(const Inventory& inventory, PortId port) {
  const std::string& name = interface_of(inventory, port);
  if (inventory.owner(port).is_host()) return fmt::format("tc qdisc del dev {} root 2>/dev/null || true", name);
  return fmt::format("tc qdisc del dev {} root 2>/dev/null; tc qdisc add dev {}{}", name, name, kShallowQueue);
}

std::string switch_script(const Inventory& inventory, DeviceId node) {
  const bool is_blank = starts_blank(inventory, node);
  const bool routes = !is_blank || inventory[node].os == Os::sonic;
  std::string queues;
  for (const PortId port : live_ports(inventory, node))
    queues += fmt::format("qdisc add dev {}{}\n", interface_of(inventory, port), kShallowQueue);
  return fmt::format(
      "{}{}{}nft -f /etc/starlab-rules\n{}{}{}{}{}{}echo bgpd={} >/etc/frr/daemons\n{}{}",
      fabric_has(FabricOption::helpful_icmp)
          ? sysctls({{"ipv4/icmp_errors_use_inbound_ifaddr", "1"}, {"ipv4/icmp_ratemask", "0"}})
          : "",
      routes ? forwarding_script(node, is_blank)
             : sysctls({{"ipv4/ip_forward", "0"}, {"ipv4/fib_multipath_hash_policy", "0"}}),
      piped(fmt::format("{}{}", kPolicer,
                        fabric_has(FabricOption::queue_pair_hash) ? queue_pair_rules(inventory, node) : ""),
            "cat >/etc/starlab-rules"),
      piped(queues, "tc -batch -"),
      is_blank ? "" : fmt::format("ip address add {}/32 dev lo\n", to_string(loopback_address(node))),
      fabric_has(FabricOption::queue_pair_hash) ? tables_of_marks(inventory, node) : "",
      is_tunnel_end(inventory, node) ? overlay_script(inventory, node) : "",
      piped(is_blank ? "frr defaults traditional\n" : bgp_config(inventory, node), "cat >/etc/frr/bgpd.conf"),
      piped(std::string(embedded::switch_systemctl_standin()), "cat >/usr/local/bin/systemctl"), routes ? "yes" : "no",
      kStartFrr, is_blank ? kStartBgpdOnRequest : "");
}

Outcome await_routes(const Inventory& inventory) {
  std::vector<Topology> planes;
  planes.reserve(inventory.planes().size());
  for (std::size_t i = 0; i < inventory.planes().size(); ++i) planes.emplace_back(inventory, id_at<PlaneId>(i));
  std::vector<Script> counts;
  std::vector<std::size_t> expected;
  for (const DeviceId node : nodes_of(inventory)) {
    if (inventory[node].is_host()) continue;
    counts.push_back(
        {fmt::format("{{ ip {} route show proto bgp; {}}} | grep -v linkdown | grep -c ' via \\| dst ' || true",
                     fabric_has(FabricOption::ipv6) ? "-6" : "-4",
                     is_tunnel_end(inventory, node) ? "bridge fdb show dev vxlan100; " : ""),
         node});
    expected.push_back(expected_entries(inventory, planes, node));
  }
  // Twice in a row, because a detour counts like a path until the path replaces it.
  int good_looks = 0;
  std::vector<std::size_t> found(counts.size());
  std::size_t most = 0;
  // A busy machine slows BGP by any factor, so the wait ends only when no route has been added for this long.
  for (auto progressed = Clock::now(); good_looks > 0 || Clock::now() < progressed + kRoutingStall;) {
    const auto asked = Clock::now();
    const auto said = run_scripts(counts);
    if (!said) return said.error();
    std::ranges::transform(*said, found.begin(),
                           [](const std::string& count) { return parse_number<std::size_t>(trim(count)).value_or(0); });
    good_looks = std::ranges::equal(found, expected, std::greater_equal()) ? good_looks + 1 : 0;
    if (good_looks == 2) return Done{};
    if (const std::size_t total = std::reduce(found.begin(), found.end()); total > most) {
      most = total;
      progressed = Clock::now();
    }
    // Looking takes processor time from the daemons, so it gets at most half of the time.
    std::this_thread::sleep_for(good_looks > 0 ? kRoutingPause
                                               : std::max<Clock::duration>(kRoutingPause, Clock::now() - asked));
  }
  std::vector<std::string> lacking;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (found[i] < expected[i])
      lacking.push_back(fmt::format("{} has {} of {}", inventory[*counts[i].node].name, found[i], expected[i]));
  }
  return Error{fmt::format("BGP did not converge, and added no next hop for {}: {}", to_string(kRoutingStall),
                           join(lacking, ", "))};
}

}  // namespace starctl::lab
