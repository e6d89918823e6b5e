#include "tests/lab/queue_pair_hash.h"

#include <map>

#include "core/text.h"
#include "inventory/topology.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/fabric_style.h"

namespace starctl::lab {
namespace {

std::size_t table_of(PortId port) { return 2000 + index_of(port); }

}  // namespace

std::string queue_pair_rules(const Inventory& inventory, DeviceId node) {
  std::map<std::vector<PortId>, std::vector<std::string>> networks_behind;
  const Topology topology(inventory, inventory[cable_of(live_ports(inventory, node).front())].plane);
  for (const DeviceId host : nodes_of(inventory)) {
    for (const PortId port : inventory[host].is_host() ? live_ports(inventory, host) : std::vector<PortId>()) {
      if (!topology.has(cable_of(port))) continue;
      const auto nearer = topology.next_hops_to(node, topology.far_device(port));
      if (nearer.size() > 1) networks_behind[nearer].push_back(fabric_network_of(cable_of(port)));
    }
  }
  std::string rules =
      "add table ip hashing\nadd chain ip hashing choose { type filter hook prerouting priority -150; }\n";
  for (const auto& [ports, networks] : networks_behind) {
    std::vector<std::string> marks;
    marks.reserve(ports.size());
    for (const PortId port : ports) marks.push_back(fmt::format("{} : {}", marks.size(), table_of(port)));
    rules += fmt::format(
        "add rule ip hashing choose udp dport 4791 ip daddr {{ {} }} fib daddr oif exists meta mark set jhash ip saddr "
        ". ip daddr . udp sport . @th,112,16 mod {} seed {} map {{ {} }}\n",
        join(networks, ", "), ports.size(), hash_seed_of(node), join(marks, ", "));
  }
  return rules;
}

std::string tables_of_marks(const Inventory& inventory, DeviceId node) {
  std::string batch;
  for (const PortId port : live_ports(inventory, node)) {
    if (!inventory.is_uplink(cable_of(port))) continue;
    batch += fmt::format("route add default via {} table {}\nrule add fwmark {} table {}\n",
                         to_string(fabric_address_of(peer_of(port))), table_of(port), table_of(port), table_of(port));
  }
  return piped(batch, "ip -batch -");
}

}  // namespace starctl::lab
