#include <algorithm>

#include "checks/nic/nics.h"
#include "checks/pcie/pci_devices.h"

namespace starctl::checks {
namespace {

void judge_pcie_max_read_request(const Host& host, const PciDevice& device, const PciSettings& settings) {
  const Count wanted = host.profile.pcie.max_read_request;
  if (!wanted) return host.on(device.address).skip("the profile allows any");
  const auto nics = known_nics_in_use(host);
  const bool in_use =
      std::any_of(nics.begin(), nics.end(), [&](const Nic& nic) { return nic.port->pci_address == device.address; });
  if (!(host.facts.rdma ? in_use : device.is_rdma_adapter))
    return host.on(device.address).skip("it is no RDMA adapter in use");
  if (!settings.max_read_request) return host.on(device.address).error({"lspci shows no MaxReadReq"});
  host.on(device.address)
      .tune(*settings.max_read_request >= *wanted, fmt::format("{} bytes", *wanted),
            fmt::format("{} bytes", *settings.max_read_request));
}

}  // namespace

Check pcie_max_read_request() {
  return {{.id = "pcie.max_read_request",
           .weight = Weight::tuning,
           .summary = "each RDMA adapter in use asks for reads as large as the profile says",
           .reads = "MaxReadReq in `lspci -vv`, as root.",
           .why = "An adapter that reads GPU memory in small requests falls short of its line rate.",
           .remedy = "Set it with `setpci -s ADDRESS CAP_EXP+8.w=5000:7000` at every boot.",
           .costly = Costly::pci_settings,
           .profile_key = "pcie.max_read_request"},
          each_configured_device(judge_pcie_max_read_request)};
}

}  // namespace starctl::checks
