#include "checks/gpu/gpus.h"

namespace starctl::checks {
namespace {

void judge_gpu_peer_access(const Host& host) {
  if (!has_gpu_platform(host)) return;
  if (host.facts.gpus && host.facts.gpus->attached == 1) return host.on().skip("one GPU");
  if (!host.has(host.facts.peer_access)) return;
  const auto& [columns, rows] = *host.facts.peer_access;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::vector<std::string> barred;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (rows[row][column] != "OK" && rows[row][column] != "X")
        barred.push_back(fmt::format("{} ({})", columns[column], rows[row][column]));
    }
    host.on(gpu_at(host, row))
        .advise(barred.empty(), "access to every GPU",
                barred.empty() ? "access to every GPU" : "none to " + join(barred, ", "));
  }
}

}  // namespace

Check gpu_peer_access() {
  return {
      {.id = "gpu.peer_access",
       .weight = Weight::tuning,
       .summary = "every GPU can read every other's memory",
       .reads = "`nvidia-smi topo -p2p r`.",
       .why = "Between two GPUs that cannot, NCCL falls back on shared host memory.",
       .remedy = "On a baseboard, see the NVLink and fabric manager checks. On PCIe cards, look at ACS and the IOMMU.",
       .costly = Costly::peer_access,
       .blames = Blames::gpu},
      each_host(judge_gpu_peer_access)};
}

}  // namespace starctl::checks
