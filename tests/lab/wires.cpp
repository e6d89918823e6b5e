#include "tests/lab/wires.h"

#include <algorithm>
#include <filesystem>

#include "core/escape.h"
#include "core/text.h"
#include "tests/lab/infiniband.h"
#include "tests/lab/server/server.h"

namespace starctl::embedded {
std::string_view mlxlink_standin();
}

namespace starctl::lab {

// Debian's lldpcli runs only for root and the adm group. For other users, `./run` unpacks a copy beside starlab.
Outcome prepare_wires() {
  std::error_code ignored;
  const std::string spare = std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("lldpcli");
  return run_script({fmt::format(
      "mkdir {}\ncd {}\ndate +%s.%N >started\n[ -r /usr/sbin/lldpcli ] || [ ! -e {} ] || install {} lldpcli", kWiresDir,
      kWiresDir, shell_quote(spare), shell_quote(spare))});
}

int cage_of(const Inventory& inventory, PortId port) {
  const std::string& name = interface_of(inventory, port);
  const auto ports = inventory.ports_of(inventory[port].device);
  const auto number = name.starts_with("swp") ? parse_number<int>(name.substr(3)) : std::nullopt;
  return number.value_or(static_cast<int>(std::find(ports.begin(), ports.end(), port) - ports.begin()) + 1);
}

Script wires_script(const Inventory& inventory, DeviceId node) {
  std::string table;
  int adapter = 0;
  for (const PortId port : powered_ports(inventory, node)) {
    const std::string& name = interface_of(inventory, port);
    const std::string rest =
        fmt::format(" {} {}\n", index_of(port),
                    is_simulated(inventory, port) ? "- 4 200 " + simulated_port(inventory, port) : name + " 1 10 -");
    table += inventory[node].is_host() ? nic_address(adapter++) + rest
                                       : fmt::format("{}{}{}{}", cage_of(inventory, port), rest, name, rest);
  }
  if (table.empty()) return {"", node};
  return {fmt::format("{}{}", piped(table, "cat >/etc/starlab-wires"),
                      piped(std::string(embedded::mlxlink_standin()), "cat >/usr/local/bin/mlxlink")),
          node};
}

}  // namespace starctl::lab
