#include "checks/pcie/pci_devices.h"

namespace starctl::checks {
namespace {

void judge_pcie_max_payload(const Host& host, const PciDevice& device, const PciSettings& settings) {
  if (!settings.max_payload) return host.on(device.address).error({"lspci shows no MaxPayload"});
  const PciDevice* bridge = host.facts.pci->find(device.parent);
  const PciSettings* above = bridge != nullptr ? settings_of(host, *bridge) : nullptr;
  const std::uint64_t least =
      std::min(host.profile.pcie.min_payload.value_or(0), settings.payload_capability.value_or(UINT64_MAX));
  const std::string observed = fmt::format("{} bytes", *settings.max_payload);
  if (above != nullptr && above->max_payload && *above->max_payload < *settings.max_payload)
    return host.on(device.address).fail(fmt::format("at most its bridge's {} bytes", *above->max_payload), observed);
  host.on(device.address).tune(*settings.max_payload >= least, fmt::format("at least {} bytes", least), observed);
}

}  // namespace

Check pcie_max_payload() {
  return {{.id = "pcie.max_payload",
           .weight = Weight::tuning,
           .summary = "every GPU's and RDMA adapter's MaxPayload reaches the profile's, and is within its bridge's",
           .reads = "MaxPayload in `lspci -vv`, as root.",
           .why = "Small payloads waste bandwidth on headers. A bridge drops a payload that is too large for it.",
           .remedy = "Set the payload size in the BIOS, or boot with pci=pcie_bus_perf.",
           .collector = OptionalCollector::pci_settings,
           .profile_key = "pcie.min_payload"},
          each_configured_device(judge_pcie_max_payload)};
}

}  // namespace starctl::checks
