#include "checks/nic/nics.h"
#include "checks/pcie/pci_devices.h"

namespace starctl::checks {
namespace {

void judge_pcie_max_read_request(const Host& host, const PciDevice& device, const PciSettings& settings) {
  const Count wanted = host.profile.pcie.max_read_request;
  if (!wanted) return host.on(device.address).skip("the profile allows any value");
  const bool in_use = std::ranges::any_of(known_nics_in_use(host),
                                          [&](const Nic& nic) { return nic.port->pci_address == device.address; });
  if (!(host.facts.rdma ? in_use : device.is_rdma_adapter))
    return host.on(device.address).skip("not an RDMA adapter in use");
  if (!settings.max_read_request) return host.on(device.address).error({"lspci shows no MaxReadReq"});
  const auto size = *settings.max_read_request;
  host.on(device.address).tune(size >= *wanted, fmt::format("{} bytes", *wanted), fmt::format("{} bytes", size));
}

}  // namespace

Check pcie_max_read_request() {
  return {{.id = "pcie.max_read_request",
           .weight = Weight::tuning,
           .summary = "every RDMA adapter in use has at least the MaxReadReq that the profile requires",
           .reads = "MaxReadReq in `lspci -vv`, as root.",
           .why = "An adapter that reads GPU memory in small requests cannot reach line rate.",
           .remedy = "Set it with `setpci -s ADDRESS CAP_EXP+8.w=5000:7000` at every boot.",
           .collector = OptionalCollector::pci_settings,
           .profile_key = "pcie.max_read_request"},
          each_configured_device(judge_pcie_max_read_request)};
}

}  // namespace starctl::checks
