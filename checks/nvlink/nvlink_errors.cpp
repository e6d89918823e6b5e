#include "checks/declarations.h"
#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvlink_errors(const Host& host) {
  if (!has_nvidia_gpus(host) || !host.pins(host.profile.nvlink.max_errors) || !host.has(host.facts.nvlink_errors))
    return;
  const std::uint64_t most = host.profile.nvlink.max_errors.value_or(0);
  if (host.facts.nvlink_errors->empty()) host.on().skip("no NVLink has counters");
  for (const GpuLinks& gpu : *host.facts.nvlink_errors) {
    std::vector<std::string> over;
    for (const auto& [counter, count] : gpu.errors) {
      if (count > most) over.push_back(concat(counter, ": ", count));
    }
    auto subject = host.on(gpu_at(host, gpu.index));
    const std::string observed = join(over, ", ");
    if (!gpu.has_counters) {
      std::move(subject).skip("no NVLink has counters");
    } else if (contains(lowercase(observed), "recovery failed") || contains(observed, "Recovery Errors")) {
      std::move(subject).fail(concat("at most ", most), observed);
    } else {
      std::move(subject).tune(over.empty(), concat("at most ", most),
                              over.empty() ? "no errors to speak of" : observed);
    }
  }
}

}  // namespace

Check nvlink_errors() {
  return {{.id = "nvlink.errors",
           .weight = Weight::fault,
           .summary = "no NVLink has counted more errors than the profile allows",
           .reads = "`nvidia-smi nvlink -e`. The counts run from the driver's start, so all but a failed recovery only "
                    "warn without a profile.",
           .why = "Replays and CRC errors cost bandwidth, and come before the link goes down with Xid 74.",
           .remedy = "Reset the GPU, which clears the counters. Have the baseboard replaced if they rise again.",
           .blames = Blames::gpu},
          each_host(judge_nvlink_errors)};
}

}  // namespace starctl::checks
