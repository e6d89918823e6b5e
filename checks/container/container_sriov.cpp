#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_container_sriov(const Host& host, Baseline& baseline) {
  if (host.is_pasted()) return;
  const auto nics = nics_in_use(host);
  if (nics.empty() || !host.has(host.facts.pci)) return;
  for (const Nic& nic : nics) {
    const PciDevice* device = host.facts.pci->find(nic.port->pci_address);
    const std::uint64_t functions = device != nullptr ? device->virtual_functions.value_or(0) : 0;
    const Patterns wanted = pinned_count(host.profile.containers.virtual_functions, "virtual function");
    baseline.add(host, {counted(functions, "virtual function"), wanted, nic.port->device, nic.port->device});
  }
}

}  // namespace

Check container_sriov() {
  return {{.id = "container.sriov",
           .weight = Weight::tuning,
           .summary = "each RDMA adapter in use has as many virtual functions as the profile, or else most hosts",
           .reads = "sriov_numvfs under /sys/bus/pci/devices.",
           .why = "Virtual functions are created at each boot. A pod that needs one cannot start without them.",
           .remedy = "Write the number to sriov_numvfs. Check that SR-IOV is on in the BIOS and the NIC firmware.",
           .blames = Blames::nic},
          compared(judge_container_sriov)};
}

}  // namespace starctl::checks
