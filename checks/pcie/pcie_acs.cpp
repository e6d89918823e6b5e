#include "checks/pcie/pci_devices.h"

namespace starctl::checks {
namespace {

// Maps each PCIe port that GPU traffic crosses to one device below it.
std::map<std::string, const PciDevice*> ports_above_traffic(const Host& host) {
  std::map<std::string, const PciDevice*> ports;
  for (const PciDevice& device : host.facts.pci->devices) {
    if (!device.carries_gpu_traffic()) continue;
    const auto path = host.facts.pci->path_above(device);
    // Traffic at a root port has already left its switch. Linux enables ACS there whenever the IOMMU is on.
    for (std::size_t i = 0; i < path.size(); ++i) {
      const PciSettings* settings = settings_of(host, *path[i]);
      if (settings != nullptr && (i == 0 || !settings->is_root_port)) ports.emplace(path[i]->address, &device);
    }
  }
  return ports;
}

void judge_redirecting_ports(const Host& host) {
  const auto above_traffic = ports_above_traffic(host);
  bool clear = true;
  std::vector<std::string> elsewhere;
  for (const PciSettings& port : *host.facts.pci_settings) {
    const auto below = above_traffic.find(port.address);
    if (port.redirects && below == above_traffic.end() && !port.is_root_port) elsewhere.push_back(port.address);
    if (!port.redirects || below == above_traffic.end()) continue;
    clear = false;
    const std::string observed =
        fmt::format("ACS redirects, above {} {}", name_of(below->second->kind), below->second->address);
    host.fail_or_warn(port.address, host.facts.pci->count(PciKind::gpu) > 0 && !port.is_root_port, "ACS off", observed);
  }
  // Pasted output may omit the devices below these ports.
  if (!elsewhere.empty() && host.is_pasted())
    host.on().warn("ACS off",
                   fmt::format("ACS redirects on {}, with no GPU or RDMA adapter listed below", join(elsewhere, ", ")));
  if (clear) host.on().pass("no redirection above a GPU or RDMA adapter");
}

void judge_pcie_acs(const Host& host) {
  if (host.profile.pcie.acs != false) return host.on().skip("the profile allows ACS");
  const bool is_pasted_port = host.is_pasted() && host.facts.pci && !host.facts.is_virtual_machine;
  if (skip_if_grace(host) || (bare_metal_devices(host).empty() && !is_pasted_port)) return;
  if (host.has(host.facts.pci_settings)) judge_redirecting_ports(host);
}

}  // namespace

Check pcie_acs() {
  return {{.id = "pcie.acs",
           .summary = "no PCIe switch port above a GPU or RDMA adapter redirects peer-to-peer traffic",
           .reads = "ACSCtl in `lspci -vv`, as root. Virtual machines need ACS, and are skipped.",
           .why = "With ACS on, GPU-to-NIC traffic goes through the CPU. NCCL then runs several times slower or hangs.",
           .remedy = "Turn ACS off in the BIOS, or clear ECAP_ACS+6.w on that port with setpci at every boot.",
           .collector = OptionalCollector::pci_settings},
          each_host(judge_pcie_acs)};
}

}  // namespace starctl::checks
