#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_peer_access(const Host& host) {
  if (!has_gpu_platform(host)) return;
  if (host.facts.gpus && host.facts.gpus->attached == 1) return host.on().skip("one GPU");
  if (!host.has(host.facts.peer_access)) return;
  const auto& [columns, rows] = *host.facts.peer_access;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::vector<std::string> denied;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (rows[row][column] != "OK" && rows[row][column] != "X")
        denied.push_back(fmt::format("{} ({})", columns[column], rows[row][column]));
    }
    const std::string expected = "access to every GPU";
    host.on(gpu_at(host, row))
        .advise(denied.empty(), expected, denied.empty() ? expected : "no access to " + join(denied, ", "));
  }
}

}  // namespace

Check gpu_peer_access() {
  return {{.id = "gpu.peer_access",
           .weight = Weight::tuning,
           .summary = "every GPU can read the memory of every other GPU in the host",
           .reads = "`nvidia-smi topo -p2p r`.",
           .why = "Between two GPUs without peer access, NCCL falls back to shared host memory, which is slower.",
           .remedy = "On a baseboard, see the nvlink and nvswitch checks. For PCIe cards, check ACS and the IOMMU.",
           .collector = OptionalCollector::peer_access,
           .blames = Blames::gpu},
          each_host(judge_gpu_peer_access)};
}

}  // namespace starctl::checks
