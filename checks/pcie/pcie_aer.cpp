#include "checks/pcie/pci_devices.h"

namespace starctl::checks {
namespace {

void judge_error_counts(const Host& host, const std::string& part, const AerCounts& counts) {
  const Count most = host.profile.pcie.max_corrected_errors;
  if (counts.fatal > 0) {
    host.on(part).fail("no fatal error", counted(counts.fatal, "fatal error"));
  } else if (counts.non_fatal > 0) {
    host.on(part).warn("no uncorrected error", counted(counts.non_fatal, "uncorrected error"));
  } else if (most && counts.corrected > *most) {
    host.on(part).warn(fmt::format("at most {}", *most), counted(counts.corrected, "corrected error"));
  } else {
    host.on(part).pass("no uncorrected error, and few corrected");
  }
}

void judge_pasted_errors(const Host& host) {
  if (host.facts.bmc.processors) {
    for (const auto& [name, fatal, non_fatal, corrected] : *host.facts.bmc.processors)
      judge_error_counts(host, name, {corrected, non_fatal, fatal});
  }
  if (!host.facts.pci_settings) return;
  for (const PciSettings& device : *host.facts.pci_settings) {
    const auto& errors = device.uncorrected_errors;
    host.on(device.address)
        .advise(errors.empty(), "no uncorrected error", errors.empty() ? "no uncorrected error" : join(errors, ", "));
  }
}

void judge_pcie_aer(const Host& host) {
  if (host.cluster.context.pasted) return judge_pasted_errors(host);
  if (!host.has(host.facts.pci)) return;
  bool any = false;
  for (const PciDevice& device : host.facts.pci->devices) {
    if (device.aer) judge_error_counts(host, device.address, *device.aer);
    any = any || device.aer;
  }
  if (!any) host.on().skip("the kernel counts no PCIe errors here");
}

}  // namespace

Check pcie_aer() {
  return {
      {.id = "pcie.aer",
       .summary = "no PCIe device or bridge has counted a fatal error, or many corrected ones",
       .reads = "aer_dev_* under /sys/bus/pci/devices; in pasted output, UESta of lspci and a Redfish processor's "
                "PCIeErrors.",
       .why = "A link that needs many retries is close to dropping its device, and a fatal error has already reset it.",
       .remedy = "Reseat the card, riser or cable of that link; replace it if errors return."},
      each_host(judge_pcie_aer)};
}

}  // namespace starctl::checks
