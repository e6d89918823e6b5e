#include "checks/declarations.h"
#include "checks/pcie/pci_devices.h"

namespace starctl::checks {
namespace {

void judge_pcie_acs(const Host& host) {
  if (host.profile.pcie.acs != false) return host.on().skip("the profile allows ACS");
  if (bare_metal_devices(host).empty() &&
      (!host.facts.pci_settings || host.facts.is_virtual_machine || !host.cluster.context.pasted))
    return;
  if (!host.has(host.facts.pci) || !host.has(host.facts.pci_settings)) return;
  const PciBus& bus = *host.facts.pci;
  const bool has_gpu = bus.count(PciKind::gpu) > 0;
  std::map<std::string, const PciDevice*> above_traffic;
  for (const PciDevice& device : bus.devices) {
    if (!device.carries_gpu_traffic()) continue;
    const auto path = bus.path_above(device);
    // What reaches a root port has left its switch already; Linux sets ACS there whenever it has an IOMMU.
    for (std::size_t i = 0; i < path.size(); ++i) {
      const PciSettings* settings = settings_of(host, *path[i]);
      if (settings != nullptr && (i == 0 || !settings->is_root_port)) above_traffic.emplace(path[i]->address, &device);
    }
  }
  bool clear = true;
  std::vector<std::string> elsewhere;
  for (const PciSettings& port : *host.facts.pci_settings) {
    if (!port.redirects) continue;
    const auto below = above_traffic.find(port.address);
    if (below == above_traffic.end()) {
      if (!port.is_root_port) elsewhere.push_back(port.address);
      continue;
    }
    clear = false;
    const std::string observed =
        concat("ACS redirects, above ", name_of(below->second->kind), ' ', below->second->address);
    if (has_gpu && !port.is_root_port) host.on(port.address).fail("ACS off", observed);
    if (!has_gpu || port.is_root_port) host.on(port.address).warn("ACS off", observed);
  }
  if (!elsewhere.empty() && host.cluster.context.pasted)
    host.on().warn("ACS off",
                   concat("ACS redirects on ", join(elsewhere, ", "), ", with no GPU or RDMA adapter below"));
  if (clear) host.on().pass("no redirection above a GPU or RDMA adapter");
}

}  // namespace

Check pcie_acs() {
  return {{.id = "pcie.acs",
           .weight = Weight::fault,
           .summary = "no PCIe switch port above a GPU or RDMA adapter redirects peer-to-peer traffic",
           .reads = "ACSCtl in `lspci -vv`, as root. Virtual machines need ACS, and are skipped.",
           .why = "With ACS on, traffic between a GPU and its NIC detours through the processor, which slows NCCL "
                  "severalfold or hangs it.",
           .remedy = "Turn ACS off in the BIOS, or clear ECAP_ACS+6.w on that port with setpci at every boot.",
           .costly = Costly::pci_settings},
          each_host(judge_pcie_acs)};
}

}  // namespace starctl::checks
