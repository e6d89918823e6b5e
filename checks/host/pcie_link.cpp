#include <algorithm>
#include <cmath>

#include "checks/declarations.h"

namespace starctl::checks {
namespace {

std::string describe(PcieLink link) {
  const auto tenths = std::llround(link.gigatransfers * 10);
  return concat(tenths / 10, tenths % 10 == 0 ? "" : concat('.', tenths % 10), " GT/s x", link.lanes);
}

void judge_device(const PciDevice& device, const std::vector<PciDevice>& all, Findings::Subject subject) {
  if (device.is_virtual_function || device.capable.lanes == 0) {
    std::move(subject).skip(device.is_virtual_function ? "a virtual function has no link of its own"
                                                       : "it has no PCIe link");
    return;
  }
  const auto bridge =
      std::find_if(all.begin(), all.end(), [&](const auto& other) { return other.address == device.parent; });
  PcieLink possible = device.capable;
  if (bridge != all.end() && bridge->capable.lanes > 0) {
    possible = {std::min(possible.gigatransfers, bridge->capable.gigatransfers),
                std::min(possible.lanes, bridge->capable.lanes)};
  }
  const std::string observed = describe(device.current);
  const bool slow = device.current.gigatransfers < possible.gigatransfers;
  if (device.current.lanes == 0) {
    std::move(subject).error(
        {"the link's state is unreadable", "The device may be asleep or off the bus: look at lspci -vv."});
  } else if (device.current.lanes < possible.lanes || (slow && device.kind != PciKind::gpu)) {
    std::move(subject).fail(describe(possible), observed);
  } else if (possible.lanes < device.capable.lanes) {
    std::move(subject).warn(describe(device.capable), observed + ", all that its slot offers",
                            "Move the card to a wider slot.");
  } else {
    std::move(subject).pass(slow ? observed + " (an idle GPU slows its link)" : observed);
  }
}

void judge(const Cluster& cluster, Findings& findings) {
  for (const DeviceId host : cluster.hosts) {
    const auto& pci = cluster.facts[host].pci;
    if (!findings.has(host, pci)) continue;
    bool any = false;
    for (const PciDevice& device : *pci) {
      if (device.kind == PciKind::other) continue;
      any = true;
      judge_device(device, *pci, findings.on(host, device.address));
    }
    if (!any) findings.on(host).skip("no GPU, NIC or NVMe drive on PCI");
  }
}

}  // namespace

Check pcie_link() {
  return {
      {.id = "pcie.link",
       .needs = Needs::capture,
       .weight = Weight::fault,
       .summary = "each GPU, NIC and NVMe drive has the PCIe link that it and its slot allow",
       .reads = "current_link_* and max_link_* under /sys/bus/pci/devices, of the device and the bridge above it.",
       .why =
           "A link that trained at half width halves the device's bandwidth, and the slowest rank sets the job's pace.",
       .remedy = "Reseat the card and its riser, then power-cycle the host."},
      judge};
}

}  // namespace starctl::checks
