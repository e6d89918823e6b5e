#include "tests/lab/infiniband.h"

#include <algorithm>
#include <map>

#include "core/os/files.h"
#include "core/text.h"
#include "inventory/spelling.h"
#include "tests/lab/wires.h"

namespace starctl::embedded {
std::string_view ibsim_gate();
}

namespace starctl::lab {
namespace {

constexpr std::uint64_t kSwitchGuidBase = 0x0002C90300000000;
constexpr std::uint64_t kAdapterGuidBase = 0x0002C90400000000;
constexpr const char* kSwitchName = "Quantum-2 Mellanox Technologies";
constexpr const char* kAdapterName = "MT4129 ConnectX7   Mellanox Technologies";

int number_at(const Inventory& inventory, PortId port) {
  return inventory.owner(port).is_host() ? 1 : parse_number<int>(port_key(interface_of(inventory, port))).value_or(1);
}

std::string node_at(const Inventory& inventory, PortId port) {
  return fmt::format("{}{}", inventory.owner(port).is_host() ? "H-" : "S-",
                     to_string(guid_at(inventory, port)).substr(2));
}

std::size_t lid_at(const Inventory& inventory, PortId port) {
  return inventory.owner(port).is_host() ? inventory.devices().size() + 1 + index_of(cable_of(port))
                                         : index_of(inventory[port].device) + 1;
}

std::string link_line(const Inventory& inventory, PortId port) {
  const std::string own = inventory.owner(port).is_host() ? fmt::format("lid {} lmc 0 ", lid_at(inventory, port)) : "";
  return fmt::format("[{}] {} # {}\"\" lid {} 4xHDR\n", number_at(inventory, port),
                     simulated_port(inventory, peer_of(port)), own, lid_at(inventory, peer_of(port)));
}

std::vector<PortId> simulated_ports(const Inventory& inventory, DeviceId device) {
  auto ports = powered_ports(inventory, device);
  std::erase_if(ports, [&](PortId port) { return !is_simulated(inventory, port); });
  return ports;
}

struct Simulation {
  std::string network{};
  std::string in_band{};  // the mlxlink stand-in's table
  std::map<PlaneId, PortId> managers{};
  std::size_t ports = 0;
};

void add_switch(const Inventory& inventory, const std::vector<PortId>& ports, Simulation& simulation) {
  int size = 8;
  std::string links;
  for (const PortId port : ports) {
    const int number = number_at(inventory, port);
    size = std::max(size, number + 1);
    links += link_line(inventory, port);
    simulation.in_band += fmt::format("lid-{}/{}/{} {} - 4 200 {}\n", lid_at(inventory, port), (number + 1) / 2,
                                      2 - number % 2, index_of(port), simulated_port(inventory, port));
  }
  simulation.ports += size + 1;
  simulation.network +=
      fmt::format("switchguid={}\nSwitch {} \"{}\" # \"{}\" base port 0 lid {} lmc 0\n{}\n",
                  to_string(guid_at(inventory, ports.front())), size, node_at(inventory, ports.front()), kSwitchName,
                  lid_at(inventory, ports.front()), links);
}

Simulation simulation_of(const Inventory& inventory) {
  Simulation simulation;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    const Device& device = inventory.devices()[i];
    const auto ports = simulated_ports(inventory, id_at<DeviceId>(i));
    if (!device.is_host() && !ports.empty()) add_switch(inventory, ports, simulation);
    for (const PortId port : device.is_host() ? ports : std::vector<PortId>()) {
      const std::string name =
          device.has_login() ? kAdapterName : fmt::format("{} {}", device.name, interface_of(inventory, port));
      simulation.network += fmt::format("caguid={}\nCa 1 \"{}\" # \"{}\"\n{}\n", to_string(guid_at(inventory, port)),
                                        node_at(inventory, port), name, link_line(inventory, port));
      simulation.managers.try_emplace(inventory[cable_of(port)].plane, port);
      simulation.ports += 2;
    }
  }
  return simulation;
}

}  // namespace

Guid guid_at(const Inventory& inventory, PortId port) {
  if (inventory.owner(port).is_host()) return Guid{kAdapterGuidBase + index_of(port) * 4};
  return parse_guid(inventory.owner(port).guid).value_or(Guid{kSwitchGuidBase + index_of(inventory[port].device)});
}

std::string simulated_port(const Inventory& inventory, PortId port) {
  return fmt::format("\"{}\"[{}]", node_at(inventory, port), number_at(inventory, port));
}

Outcome start_infiniband(const Inventory& inventory) {
  const Simulation simulation = simulation_of(inventory);
  if (simulation.network.empty()) return Done{};
  for (const auto& [name, content] : {std::pair<std::string, std::string_view>("network", simulation.network),
                                      {"in-band", simulation.in_band},
                                      {"gate.so", embedded::ibsim_gate()}}) {
    if (const auto written = write_file(fmt::format("{}/{}", kWiresDir, name), content, IfExists::refuse); !written)
      return written;
  }
  std::string script = fmt::format(
      "cd {}\nchmod a+r *\ncp /usr/lib/*/umad2sim/libumad2sim.so .\nmkfifo console\nawait() {{ tries=0; until grep -qs "
      "\"$1\" \"$2\"; do [ $((tries += 1)) -lt 2400 ] || {{ tail \"$2\"; exit 1; }}; sleep 0.05; done; }}\nsetsid "
      "stdbuf -oL ibsim -r -s -N {} -S {} -P {} network <>console >ibsim.log 2>&1 &\nawait 'simulator ready' "
      "ibsim.log\n",
      kWiresDir, simulation.ports, inventory.devices().size(), simulation.ports);
  for (const auto& [plane, port] : simulation.managers) {
    const std::string dir = fmt::format("opensm{}", index_of(plane));
    script += fmt::format(
        "mkdir {}\n(cd {} && OSM_CACHE_DIR=. OSM_TMP_DIR=. IBSIM_SERVER_NAME=127.0.0.1 SIM_HOST={} "
        "LD_PRELOAD=$PWD/../libumad2sim.so exec setsid opensm -d 2 -s 0 -f log >out 2>&1) &\nawait 'SUBNET UP' "
        "{}/log\n",
        dir, dir, node_at(inventory, port), dir);
  }
  return run_script({script});
}

Script adapters_script(const Inventory& inventory, DeviceId node) {
  const auto ports = simulated_ports(inventory, node);
  if (ports.empty()) return {"", node};
  std::string script = fmt::format("mkdir /etc/starlab-adapters\ncd /etc/starlab-adapters\necho {} >./-\n",
                                   node_at(inventory, ports.front()));
  for (const PortId port : ports)
    script += fmt::format("echo {} >{}\n", node_at(inventory, port), interface_of(inventory, port));
  return {script + "echo /run/wires/gate.so >/etc/ld.so.preload\n", node};
}

}  // namespace starctl::lab
