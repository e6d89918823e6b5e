#include "checks/pcie/pci_devices.h"

namespace starctl::checks {
namespace {

void judge_error_counts(const Host& host, const std::string& part, const AerCounts& counts) {
  const Count most = host.profile.pcie.max_corrected_errors;
  if (counts.fatal > 0) return host.on(part).fail("no fatal error", counted(counts.fatal, "fatal error"));
  if (counts.non_fatal > 0)
    return host.on(part).warn("no uncorrected error", counted(counts.non_fatal, "uncorrected error"));
  if (exceeds(counts.corrected, most))
    return host.on(part).warn(at_most(most, "corrected error"), counted(counts.corrected, "corrected error"));
  host.on(part).pass("no uncorrected error; corrected errors within the limit");
}

void judge_pasted_errors(const Host& host) {
  for (const auto& [name, fatal, non_fatal, corrected] : host.facts.bmc.processors.or_empty())
    judge_error_counts(host, name, {corrected, non_fatal, fatal});
  for (const PciSettings& device : host.facts.pci_settings.or_empty()) {
    const auto& errors = device.uncorrected_errors;
    host.on(device.address)
        .advise(errors.empty(), "no uncorrected error", errors.empty() ? "no uncorrected error" : join(errors, ", "));
  }
}

void judge_pcie_aer(const Host& host) {
  if (host.is_pasted()) return judge_pasted_errors(host);
  if (!host.has(host.facts.pci)) return;
  const std::size_t before = host.findings.count();
  for (const PciDevice& device : host.facts.pci->devices) {
    if (device.aer) judge_error_counts(host, device.address, *device.aer);
  }
  if (host.findings.count() == before) host.on().skip("the kernel has no AER counters on this host");
}

}  // namespace

Check pcie_aer() {
  return {{.id = "pcie.aer",
           .summary = "no PCIe device has an uncorrected AER error, or more corrected ones than the profile allows",
           .reads = "aer_dev_* under /sys/bus/pci/devices. In pasted output, lspci's UESta or Redfish PCIeErrors.",
           .why = "A link with many retries may soon lose its device. A fatal error has already reset the link.",
           .remedy = "Reseat the card, riser or cable of that link. Replace it if errors return."},
          each_host(judge_pcie_aer)};
}

}  // namespace starctl::checks
