#include <algorithm>

#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvlink_errors(const Host& host) {
  if (!has_gpu_platform(host) || !host.pins(host.profile.nvlink.max_errors) || !host.has(host.facts.nvlink_errors))
    return;
  const std::uint64_t most = host.profile.nvlink.max_errors.value_or(0);
  const auto& links = host.facts.nvlinks;
  const bool has_links =
      links && std::any_of(links->begin(), links->end(), [](const GpuLinks& gpu) { return !gpu.active.empty(); });
  if (host.facts.nvlink_errors->empty())
    return has_links ? host.on().error({"`nvidia-smi nvlink -e` lists no counter"})
                     : host.on().skip("no NVLink has counters");
  expect_every_gpu(host, *host.facts.nvlink_errors);
  for (const GpuLinks& gpu : *host.facts.nvlink_errors) {
    std::vector<std::string> over;
    bool condemns = false;
    for (const auto& [counter, count] : gpu.errors) {
      if (count <= most) continue;
      over.push_back(fmt::format("{}: {}", counter, count));
      condemns |= count > host.profile.nvlink.fatal_errors.value_or(UINT64_MAX) ||
                  contains(counter, "recovery failed") || contains(counter, "Recovery Errors");
    }
    auto subject = host.on(gpu_at(host, gpu.index));
    const std::string observed = join(over, ", ");
    if (!gpu.has_counters) {
      std::move(subject).skip("no NVLink has counters");
    } else if (condemns) {
      std::move(subject).fail(fmt::format("at most {}", most), observed);
    } else {
      std::move(subject).advise(over.empty(), fmt::format("at most {}", most),
                                over.empty() ? "no errors to speak of" : observed);
    }
  }
}

}  // namespace

Check nvlink_errors() {
  return {
      {.id = "nvlink.errors",
       .summary = "no NVLink has counted more errors than the profile allows",
       .reads = "`nvidia-smi nvlink -e`. The counts run from the driver's start, so a few only warn; a recovery fails.",
       .why = "Replays and CRC errors cost bandwidth, and come before the link goes down with Xid 74.",
       .remedy = "Reset the GPU, which clears the counters. Have the baseboard replaced if they rise again.",
       .blames = Blames::gpu},
      each_host(judge_nvlink_errors)};
}

}  // namespace starctl::checks
