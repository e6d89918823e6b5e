#include "tests/lab/network.h"

#include <algorithm>

#include "core/text.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/fabric_style.h"
#include "tests/lab/guests.h"
#include "tests/lab/routing.h"
#include "tests/lab/sonic.h"

namespace starctl::lab {
namespace {

constexpr Mtu kWrongMtu = 1400;

// What gives a node's ports their addresses, and a host's their routes. `again` is lost when a port is set down.
struct PortSetup {
  std::string once;
  std::string rules;
  std::string again;
};

PortSetup port_setup(const Inventory& inventory, DeviceId node) {
  PortSetup setup;
  int table = 1000;
  for (const PortId port : live_ports(inventory, node)) {
    const std::string& own = interface_of(inventory, port);
    const std::string name = addressed_interface_of(inventory, port);
    setup.again += fmt::format("link set dev {} up\n", own);
    // The lab's kernel may have no 802.1Q. A macvlan is stacked on its port in the same way, but tags nothing.
    if (name != own) setup.once += fmt::format("link add link {} name {} type macvlan mode bridge\n", own, name);
    if (name != own) setup.again += fmt::format("link set dev {} up\n", name);
    if (!fabric_has(FabricOption::unnumbered) || !inventory.is_uplink(cable_of(port)))
      setup.once += fmt::format("address add {} dev {}\n", fabric_prefix_of(port), name);
    if (!inventory[node].is_host()) continue;
    setup.rules += fmt::format("rule add from {} table {}\n", to_string(fabric_address_of(port)), ++table);
    setup.again += fmt::format("route replace {} via {} dev {} table {}\n",
                               fabric_has(FabricOption::ipv6) ? kIpv6FabricNetwork : kFabricNetwork,
                               to_string(fabric_address_of(peer_of(port))), name, table);
  }
  return setup;
}

}  // namespace

Script cabling_script(const Inventory& inventory) {
  std::string batch = "link set lo up\n";
  if (is_loopback(inventory)) return {piped(batch, "ip -batch -")};
  batch += fmt::format("link add name management up type bridge\naddress add {} dev management\n", kControllerAddress);
  for (const DeviceId node : nodes_of(inventory)) {
    batch += fmt::format("link add name node{} up master management type veth peer name {} netns {}\n", index_of(node),
                         kManagementPort, pid_of(node));
  }
  const auto end = [&](PortId port) {
    const bool is_wrong = inventory.plane_of(port).mtu && inventory.owner(port).has_login() && inventory[port].address;
    return fmt::format("name {} mtu {} netns {}", interface_of(inventory, port),
                       is_wrong ? kWrongMtu : mtu_of(inventory, port), pid_of(inventory[port].device));
  };
  for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
    const auto [a, b] = ends_of(id_at<CableId>(i));
    if (!inventory.touches_planned_device(cable_of(a)) && !is_simulated(inventory, a))
      batch += fmt::format("link add {} type veth peer {}\n", end(a), end(b));
  }
  return {piped(batch, "ip -batch -")};
}

Script node_network_script(const Inventory& inventory, DeviceId node) {
  if (is_loopback(inventory)) return {"", node};
  if (is_guest(inventory, node)) return guest_script(inventory, node);
  const bool is_blank = starts_blank(inventory, node);
  const PortSetup ports = is_blank ? PortSetup() : port_setup(inventory, node);
  const std::string management = fmt::format("link set lo up\naddress add {}/17 dev {}\n",
                                             to_string(management_address(inventory, node)), kManagementPort);
  const bool is_sonic = inventory[node].os == Os::sonic;
  const bool uses_ipv6 =
      fabric_has(FabricOption::ipv6) || fabric_has(FabricOption::unnumbered) || (is_sonic && is_blank);
  return {
      fmt::format("for setting in /proc/sys/net/ipv4/conf/*/rp_filter; do echo {} >$setting; done\n{}{}{}{}{}{}\n{}{}",
                  is_blank && inventory[node].is_host() ? 1 : 0,
                  uses_ipv6 ? "for each in /proc/sys/net/ipv6/conf/*; do echo 0 >$each/accept_dad; echo 1 "
                              ">$each/keep_addr_on_down; done\n"
                            : "",
                  is_blank ? "" : sysctls({{"ipv4/conf/all/arp_ignore", "1"}, {"ipv4/conf/all/arp_announce", "2"}}),
                  piped(management + ports.once, "ip -batch -"),
                  ports.rules.empty()
                      ? ""
                      : piped(ports.rules, fabric_has(FabricOption::ipv6) ? "ip -6 -batch -" : "ip -batch -"),
                  piped(fmt::format("link set dev {} up\n{}", kManagementPort, ports.again), "cat >/etc/starlab-ports"),
                  kRaisePorts, inventory[node].is_host() ? "" : switch_script(inventory, node),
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

std::string limit_command(const std::string& interface, Speed speed) {
  return fmt::format("tc qdisc replace dev {} root tbf rate {}mbit burst 32k limit 8m\n", interface, speed.megabits);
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
