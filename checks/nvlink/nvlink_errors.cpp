#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvlink_errors(const Host& host) {
  if (!has_gpu_platform(host) || !host.has_limit(host.profile.nvlink.max_errors) || !host.has(host.facts.nvlink_errors))
    return;
  const std::uint64_t most = host.profile.nvlink.max_errors.value_or(0);
  const auto has_links = [](const GpuLinks& gpu) { return !gpu.active.empty(); };
  if (host.facts.nvlink_errors->empty() && std::ranges::any_of(host.facts.nvlinks.or_empty(), has_links))
    return host.on().error({"`nvidia-smi nvlink -e` lists no counter"});
  if (host.facts.nvlink_errors->empty()) return host.on().skip("no NVLink has counters");
  expect_every_gpu(host, *host.facts.nvlink_errors);
  for (const GpuLinks& gpu : *host.facts.nvlink_errors) {
    std::vector<std::string> over;
    bool is_fatal = false;
    for (const auto& [counter, count] : gpu.errors) {
      if (count <= most) continue;
      over.push_back(fmt::format("{}: {}", counter, count));
      is_fatal |= exceeds(count, host.profile.nvlink.fatal_errors) || contains(counter, "recovery failed") ||
                  contains(counter, "Recovery Errors");
    }
    const std::string name = gpu_at(host, gpu.index);
    if (!gpu.has_counters) {
      host.on(name).skip("no NVLink has counters");
    } else if (over.empty()) {
      host.on(name).pass("error counts within the limit");
    } else {
      host.fail_or_warn(name, is_fatal, at_most(most, "error"), join(over, ", "));
    }
  }
}

}  // namespace

Check nvlink_errors() {
  return {{.id = "nvlink.errors",
           .summary = "no NVLink has counted more errors than the profile allows",
           .reads = "`nvidia-smi nvlink -e`, counted since the driver loaded. A few errors warn; a recovery fails.",
           .why = "Replays and CRC errors reduce bandwidth, and often precede a link failure (Xid 74).",
           .remedy = "Reset the GPU, which clears the counters. Replace the baseboard if they rise again.",
           .blames = Blames::gpu},
          each_host(judge_nvlink_errors)};
}

}  // namespace starctl::checks
