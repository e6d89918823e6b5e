#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_nic_names(const Host& host, Baseline& baseline) {
  if (!host.has(host.facts.rdma)) return;
  if (host.is_pasted()) return baseline.add(host, {counted(host.facts.rdma->size(), "RDMA port")});
  std::map<std::string, std::string> address_of;
  for (const RdmaPort& port : *host.facts.rdma) {
    if (!port.pci_address.empty() && !port.is_virtual_function) address_of[port.device] = port.pci_address;
  }
  const auto& slots = host.profile.nic.slots;
  for (const auto& [name, address] : slots)
    baseline.add(host, {address_of.contains(name) ? address_of[name] : "no such device", {address}, name});
  if (!slots.empty()) return;
  if (address_of.empty()) host.on().skip("no RDMA adapter on PCI");
  for (const auto& [name, address] : address_of) baseline.add(host, {address, {}, name, name});
}

}  // namespace

Check nic_names() {
  return {{.id = "nic.names",
           .weight = Weight::tuning,
           .summary = "every RDMA device name has the PCI address given in the profile, or else seen on most hosts",
           .reads = "The PCI address behind each entry of /sys/class/infiniband.",
           .why = "NCCL_IB_HCA and the cabling plan use these names. A shifted name puts traffic on the wrong rail.",
           .remedy = "Find the adapter that is missing or extra, or pin the names to slots with udev rules.",
           .blames = Blames::nic},
          compared(judge_nic_names)};
}

}  // namespace starctl::checks
