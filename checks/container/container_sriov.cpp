#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_container_sriov(const Host& host, Baseline& baseline) {
  if (host.cluster.context.pasted) return;
  const auto nics = nics_in_use(host);
  if (nics.empty() || !host.has(host.facts.pci)) return;
  for (const Nic& nic : nics) {
    const PciDevice* device = host.facts.pci->find(nic.port->pci_address);
    const std::uint64_t functions = device != nullptr ? device->virtual_functions.value_or(0) : 0;
    baseline.add(host, {counted(functions, "virtual function"),
                        pinned_count(host.profile.containers.virtual_functions, "virtual function"), nic.port->device,
                        nic.port->device});
  }
}

}  // namespace

Check container_sriov() {
  return {
      {.id = "container.sriov",
       .weight = Weight::tuning,
       .summary = "every RDMA adapter in use has the virtual functions of the profile, or of its slot on most hosts",
       .reads = "sriov_numvfs under /sys/bus/pci/devices.",
       .why = "They are made anew at each boot, and a pod that asks for one stays pending on a host that lacks them.",
       .remedy =
           "Write the number to sriov_numvfs, and check that SR-IOV is on in the BIOS and the adapter's firmware.",
       .blames = Blames::nic},
      compared(judge_container_sriov)};
}

}  // namespace starctl::checks
