#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_nic_firmware(const Host& host, Baseline& baseline) {
  const Patterns& wanted = host.profile.nic.firmware;
  if (const auto& nic = host.facts.pasted_firmware)
    baseline.add(host, {nic->version.substr(0, nic->version.find(' ')), wanted, nic->pci_address, nic->driver});
  if (!host.has(host.facts.rdma)) return;
  bool any = false;
  for (const RdmaPort& port : *host.facts.rdma) {
    if (port.number > 1 || port.firmware.empty() || (port.is_virtual_function && !host.facts.is_virtual_machine))
      continue;
    baseline.add(host, {port.firmware, wanted, port.device, fmt::format("{} {}", port.model, port.board)});
    any = true;
  }
  if (!any) host.on().skip("no RDMA adapter reports its firmware version");
}

}  // namespace

Check nic_firmware() {
  return {{.id = "nic.firmware",
           .weight = Weight::tuning,
           .summary = "every RDMA adapter's firmware matches the profile, or else most adapters of its model",
           .reads = "fw_ver and board_id under /sys/class/infiniband.",
           .why = "Congestion control and link training differ between releases. Replacement cards often differ.",
           .remedy = "Flash the fleet's firmware with mlxfwmanager, then reset the adapter.",
           .blames = Blames::nic},
          compared(judge_nic_firmware)};
}

}  // namespace starctl::checks
