#include "devices/cumulus/cumulus_configuration.h"
#include "devices/cumulus/nvue.h"
#include "devices/cumulus/nvue_actions.h"
#include "devices/cumulus/nvue_hardware.h"
#include "devices/linux/linux_ports.h"
#include "devices/linux/linux_routes.h"
#include "devices/switches/prbs_tools.h"

namespace starctl {

namespace {

// Cumulus sets ECN in switchd, where tc does not see it. So if tc shows no ECN, the setting is unknown and not off.
Result<PortTable> cumulus_shell_ports(const std::vector<Captured>& items, ReadKind read_kind) {
  auto table = linux_switch_ports(items, read_kind);
  if (!table) return table;
  for (LinkPort& port : table->ports) {
    if (port.qos.ecn && port.qos.ecn->empty()) port.qos.ecn.reset();
  }
  return table;
}

}  // namespace

// NVUE's API needs a password. Without one, Cumulus is treated as Linux. With one, NVUE changes the settings that it
// manages, and Linux commands change the others. There is no path query, because the ASIC does the ECMP hashing.
SwitchOs cumulus_os() {
  const SwitchControls as_linux = linux_os().shell_controls;
  const auto with_nvue = [](std::string_view name, const std::optional<ActionMethod>& method) {
    return ActionMethod{name, method ? method->shell : std::nullopt, nvue_control()};
  };
  return {.shell = ShellReader{linux_switch_steps, cumulus_shell_ports},
          .api = ApiReader{kNvuePort, nvue_resources, get_nvue_resource, nvue_ports, nvue_port_resources},
          .hardware = nvue_hardware(),
          .shell_controls = as_linux,
          .api_controls = {.port = with_nvue("nvue_port", as_linux.port),
                           .traffic = with_nvue("frr_traffic", as_linux.traffic)},
          .prbs = mlxlink_prbs,
          .route_table_steps = route_table_steps,
          .paste = PasteFormat{"cumulus-nvue", read_nvue_interfaces},
          .configuration = &configure::cumulus_configuration(),
          .management_port = "eth",
          .factory_hostname = "cumulus"};
}

}  // namespace starctl
