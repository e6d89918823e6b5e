#include "lab/network.h"

#include <algorithm>
#include <thread>

#include "core/text.h"
#include "inventory/topology.h"
#include "lab/blueprint.h"
#include "lab/guests.h"
#include "lab/sonic.h"

namespace starctl::embedded {
std::string_view switch_systemctl_standin();
}

namespace starctl::lab {
namespace {

constexpr Mtu kWrongMtu = 1400;

std::string sysctls(std::initializer_list<std::pair<std::string_view, std::string_view>> settings) {
  std::string script;
  for (const auto& [name, value] : settings) script += concat("echo ", value, " >/proc/sys/net/ipv4/", name, '\n');
  return script;
}

// An AS for each switch makes BGP's shortest paths the graph's, whatever its shape.
std::string bgp_config(const Inventory& inventory, DeviceId node) {
  std::string neighbours;
  std::string networks;
  for (const PortId port : live_ports(inventory, node)) {
    const PortId peer = peer_of(port);
    const std::string address = to_string(address_of(peer).ip);
    if (inventory.owner(peer).is_host()) {
      networks += concat("  network ", to_string(address_of(ends_of(cable_of(port))[0])), '\n');
    } else {
      neighbours += concat(" neighbor ", address, " remote-as ", asn_of(inventory[peer].device), "\n neighbor ",
                           address, " timers connect 1\n");
    }
  }
  return concat(
      "frr defaults datacenter\nrouter bgp ", asn_of(node), "\n bgp router-id ", to_string(loopback_address(node)),
      "\n no bgp ebgp-requires-policy\n bgp bestpath as-path multipath-relax\n timers bgp 20 60\n coalesce-time 50\n",
      neighbours, " address-family ipv4 unicast\n  maximum-paths 64\n", networks, " exit-address-family\n");
}

// A SONiC switch forwards in its chip, whatever its configuration.
std::string forwarding_script(DeviceId node) {
  // Policy 3 hashes the packet's own five-tuple; policy 1 would take a hash left on it by the sending socket.
  return concat(
      sysctls({{"ip_forward", "1"}, {"fib_multipath_hash_policy", "3"}, {"fib_multipath_hash_fields", "0x37"}}),
      "seed=/proc/sys/net/ipv4/fib_multipath_hash_seed\n[ ! -e $seed ] || echo ", 7919 * (index_of(node) + 1),
      " >$seed\n");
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

std::string switch_script(const Inventory& inventory, DeviceId node) {
  const bool is_blank = starts_blank(inventory, node);
  const bool routes = !is_blank || inventory[node].os == Os::sonic;
  return concat(sysctls({{"icmp_errors_use_inbound_ifaddr", "1"}, {"icmp_ratemask", "0"}}),
                routes ? forwarding_script(node) : sysctls({{"ip_forward", "0"}, {"fib_multipath_hash_policy", "0"}}),
                is_blank ? "" : concat("ip address add ", to_string(loopback_address(node)), "/32 dev lo\n"),
                piped(is_blank ? "frr defaults datacenter\n" : bgp_config(inventory, node), "cat >/etc/frr/bgpd.conf"),
                piped(std::string(embedded::switch_systemctl_standin()), "cat >/usr/local/bin/systemctl"),
                "echo bgpd=", routes ? "yes" : "no", " >/etc/frr/daemons\n", kStartFrr,
                is_blank ? kStartBgpdOnRequest : "");
}

std::size_t expected_next_hops(const Inventory& inventory, const std::vector<Topology>& planes, DeviceId node) {
  std::size_t total = 0;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const Topology& topology = planes[index_of(inventory[cable_of(port)].plane)];
    if (!inventory.owner(port).is_host() || !topology.has(cable_of(port))) continue;
    const DeviceId leaf = topology.far_device(port);
    const auto trunks = topology.trunks_of(node);
    const auto nearer = std::count_if(trunks.begin(), trunks.end(), [&](PortId trunk) {
      return topology.distance(leaf, topology.far_device(trunk)) < topology.distance(leaf, node);
    });
    total += static_cast<std::size_t>(std::min<std::ptrdiff_t>(nearer, 64));
  }
  return total;
}

}  // namespace

Script cabling_script(const Inventory& inventory) {
  std::string batch = "link set lo up\n";
  if (is_loopback(inventory)) return {piped(batch, "ip -batch -")};
  batch += concat("link add name management up type bridge\naddress add ", kControllerAddress, " dev management\n");
  for (const DeviceId node : nodes_of(inventory)) {
    batch += concat("link add name node", index_of(node), " up master management type veth peer name ", kManagementPort,
                    " netns ", pid_of(node), '\n');
  }
  const auto end = [&](PortId port) {
    const bool is_wrong = inventory.plane_of(port).mtu && inventory.owner(port).has_login() && inventory[port].address;
    return concat("name ", interface_of(inventory, port), " mtu ", is_wrong ? kWrongMtu : mtu_of(inventory, port),
                  " netns ", pid_of(inventory[port].device));
  };
  for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
    const auto [a, b] = ends_of(id_at<CableId>(i));
    if (!inventory.touches_planned_device(cable_of(a)) && !is_simulated(inventory, a))
      batch += concat("link add ", end(a), " type veth peer ", end(b), '\n');
  }
  return {piped(batch, "ip -batch -")};
}

Script node_network_script(const Inventory& inventory, DeviceId node) {
  if (is_loopback(inventory)) return {"", node};
  if (is_guest(inventory, node)) return guest_script(inventory, node);
  std::string once = concat("link set lo up\naddress add ", to_string(management_address(inventory, node)), "/17 dev ",
                            kManagementPort, '\n');
  std::string again = concat("link set dev ", kManagementPort, " up\n");
  int table = 1000;
  const bool is_blank = starts_blank(inventory, node);
  for (const PortId port : is_blank ? std::vector<PortId>() : live_ports(inventory, node)) {
    const std::string& name = interface_of(inventory, port);
    once += concat("address add ", to_string(address_of(port)), " dev ", name, '\n');
    again += concat("link set dev ", name, " up\n");
    if (!inventory[node].is_host()) continue;
    once += concat("rule add from ", to_string(address_of(port).ip), " table ", ++table, '\n');
    again += concat("route replace ", kFabricNetwork, " via ", to_string(address_of(peer_of(port)).ip), " dev ", name,
                    " table ", table, '\n');
  }
  const bool is_sonic = inventory[node].os == Os::sonic;
  return {concat("for setting in /proc/sys/net/ipv4/conf/*/rp_filter; do echo ",
                 is_blank && inventory[node].is_host() ? 1 : 0, " >$setting; done\n",
                 is_blank ? "" : sysctls({{"conf/all/arp_ignore", "1"}, {"conf/all/arp_announce", "2"}}),
                 piped(once, "ip -batch -"), piped(again, "cat >/etc/starlab-ports"), kRaisePorts, '\n',
                 inventory[node].is_host() ? "" : switch_script(inventory, node),
                 is_sonic ? sonic_script(inventory, node) : ""),
          node};
}

Outcome await_ports(const Inventory& inventory) {
  std::vector<Script> waits;
  for (const DeviceId node : nodes_of(inventory)) {
    waits.push_back(
        {"tries=0; while late=$(ip -brief link | grep 'NO-CARRIER.*LOWER_UP'); do "
         "[ $((tries += 1)) -lt 400 ] || { echo \"$(cat /proc/sys/kernel/hostname): $late\"; exit 1; }; "
         "sleep 0.05; done",
         node});
  }
  const auto waited = run_scripts(waits);
  return waited ? Outcome(Done{}) : Error{"a port did not come up: " + waited.error().message};
}

Outcome await_routes(const Inventory& inventory) {
  std::vector<Topology> planes;
  planes.reserve(inventory.planes().size());
  for (std::size_t i = 0; i < inventory.planes().size(); ++i) planes.emplace_back(inventory, id_at<PlaneId>(i));
  std::vector<Script> counts;
  std::vector<std::size_t> expected;
  for (const DeviceId node : nodes_of(inventory)) {
    if (inventory[node].is_host()) continue;
    counts.push_back({"ip route show proto bgp | grep -v linkdown | grep -c ' via ' || true", node});
    expected.push_back(expected_next_hops(inventory, planes, node));
  }
  // Twice in a row, because a detour counts like a path until the path replaces it.
  int good_looks = 0;
  const Millis patience = Millis(25'000) + Millis(500) * counts.size();
  for (const auto deadline = Clock::now() + patience; Clock::now() < deadline;
       std::this_thread::sleep_for(Millis(150))) {
    const auto found = run_scripts(counts);
    if (!found) return found.error();
    const auto is_enough = [](const std::string& count, std::size_t least) {
      return parse_number<std::size_t>(trim(count)).value_or(0) >= least;
    };
    good_looks = std::equal(found->begin(), found->end(), expected.begin(), is_enough) ? good_looks + 1 : 0;
    if (good_looks == 2) return Done{};
  }
  return Error{"BGP did not converge within " + to_string(patience)};
}

std::string limit_command(const std::string& interface, Speed speed) {
  return concat("tc qdisc replace dev ", interface, " root tbf rate ", speed.megabits, "mbit burst 32k limit 8m\n");
}

Outcome limit_cables(const Inventory& inventory, Speed speed) {
  std::vector<Script> scripts;
  for (const DeviceId node : nodes_of(inventory)) {
    scripts.push_back({"", node});
    for (const PortId port : live_ports(inventory, node))
      scripts.back().text += limit_command(interface_of(inventory, port), speed);
  }
  const auto limited = run_scripts(scripts);
  return limited ? Outcome(Done{}) : limited.error();
}

}  // namespace starctl::lab
