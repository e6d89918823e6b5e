#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

bool is_farther(Proximity a, Proximity b) {
  return a != b && (a == Proximity::elsewhere || b == Proximity::pcie_switch);
}

Proximity proximity_on_bus(const PciBus& bus, const PciDevice& gpu, const PciDevice& nic) {
  const auto above_gpu = bus.path_above(gpu);
  const auto above_nic = bus.path_above(nic);
  if (!above_gpu.empty() && !above_nic.empty() && above_gpu.back() == above_nic.back()) return Proximity::pcie_switch;
  return gpu.numa_node == nic.numa_node ? Proximity::numa_node : Proximity::elsewhere;
}

Proximity proximity_in_matrix(std::string_view cell) {
  if (cell == "PIX" || cell == "PXB") return Proximity::pcie_switch;
  return cell == "PHB" || cell == "NODE" ? Proximity::numa_node : Proximity::elsewhere;
}

std::map<std::string, Proximity> nearest_adapters(const Host& host) {
  std::map<std::string, Proximity> nearest;
  const auto note = [&](const std::string& gpu, Proximity proximity) {
    Proximity& best = nearest.try_emplace(gpu, proximity).first->second;
    if (is_farther(best, proximity)) best = proximity;
  };
  const auto& matrix = host.facts.gpu_topology;
  for (std::size_t row = 0; host.is_pasted() && matrix && row < matrix->rows.size(); ++row) {
    for (std::size_t nic = 0; nic < matrix->columns.size(); ++nic) {
      if (!matrix->columns[nic].starts_with("GPU"))
        note(gpu_at(host, row), proximity_in_matrix(matrix->rows[row][nic]));
    }
  }
  if (!nearest.empty() || !host.facts.pci) return nearest;
  for (const PciDevice& gpu : host.facts.pci->devices) {
    for (const PciDevice& nic : host.facts.pci->devices) {
      const bool has_known_location = gpu.numa_node || !gpu.parent.empty();
      if (gpu.kind == PciKind::gpu && nic.is_rdma_adapter && has_known_location)
        note(gpu.address, proximity_on_bus(*host.facts.pci, gpu, nic));
    }
  }
  return nearest;
}

void judge_numa_gpu_nic(const Host& host) {
  constexpr std::array<std::string_view, 3> kWords = {"an adapter on its PCIe switch", "an adapter on its NUMA node",
                                                      "an adapter only on another NUMA node"};
  const auto nearest = nearest_adapters(host);
  if (nearest.empty() && host.has(host.facts.pci)) host.on().skip("no GPU and RDMA adapter with known locations");
  if (nearest.empty() || !host.has_limit(host.profile.nic.gpu_distance)) return;
  const Proximity wanted = host.profile.nic.gpu_distance.value_or(Proximity::elsewhere);
  const std::size_t on_switch =
      std::ranges::count_if(nearest, [](const auto& each) { return each.second == Proximity::pcie_switch; });
  for (const auto& [gpu, proximity] : nearest) {
    const std::string observed(kWords.at(index_of(proximity)));
    if (is_farther(proximity, wanted)) {
      host.on(gpu).mistuned(std::string(kWords.at(index_of(wanted))), observed);
    } else {
      host.on(gpu).advise(proximity == Proximity::pcie_switch || on_switch * 2 <= nearest.size(),
                          fmt::format("{}, as most GPUs have", kWords[0]), observed);
    }
  }
}

}  // namespace

Check numa_gpu_nic() {
  return {{.id = "numa.gpu_nic",
           .weight = Weight::tuning,
           .summary = "every GPU has an RDMA adapter on its own PCIe switch, or as close as the profile requires",
           .reads = "The PCI tree and numa_node under /sys/bus/pci/devices, or the matrix of `nvidia-smi topo -m`.",
           .why = "GPUDirect is fastest within a PCIe switch, slower through the CPU, and off across sockets.",
           .remedy = "Move the card to the slot that the server manual specifies, or find the missing adapter.",
           .profile_key = "nic.gpu_distance"},
          each_host(judge_numa_gpu_nic)};
}

}  // namespace starctl::checks
