#include <algorithm>

#include "checks/load/loaded.h"
#include "devices/host/gpu_vendor.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

// The harmful Xids and fatal SXids logged during the soak. Returns nothing if the log was not read before and after.
std::optional<std::vector<KernelEvent>> new_xids(const LoadEvidence& load, DeviceId host, const Profile& profile) {
  const HostSample* before = load.sample(Occasion::soak_start, host);
  const HostSample* after = load.sample(Occasion::soak_end, host);
  if (before == nullptr || after == nullptr || !before->kernel_log || !after->kernel_log) return std::nullopt;
  auto events = after->kernel_log->events;
  std::erase_if(events, [&](const KernelEvent& event) {
    const bool is_bad_xid =
        event.kind == KernelEventKind::xid && std::ranges::count(profile.gpu.harmless_xids, event.code) == 0;
    if (!is_bad_xid && !(event.kind == KernelEventKind::sxid && event.fatal)) return true;
    return std::ranges::any_of(before->kernel_log->events, [&](const KernelEvent& old) {
      return old.first_line == event.first_line && old.count == event.count;
    });
  });
  return events;
}

void judge_loaded_gpu(const Profile& profile, const GpuUnderLoad& gpu, double usual_watts, Findings::Subject subject) {
  constexpr double kShareOfUsualPower = 0.8;  // of the median GPU on the same host
  const std::string observed = fmt::format("at most {} W and {}", decimal(gpu.watts, 0), to_string(gpu.temperature));
  const Slowdowns& slowed = gpu.slowdowns;
  if (slowed.power_brake) return std::move(subject).fail("full clocks", observed + "; the power brake slowed it");
  if (slowed.hardware_thermal || slowed.software_thermal)
    return std::move(subject).fail("full clocks", observed + "; it was thermally throttled");
  if (slowed.hardware) return std::move(subject).fail("full clocks", observed + "; hardware slowdown was active");
  if (profile.gpu.max_temperature && gpu.temperature > *profile.gpu.max_temperature)
    return std::move(subject).fail("at most " + to_string(*profile.gpu.max_temperature), observed);
  std::move(subject).advise(gpu.watts >= kShareOfUsualPower * usual_watts,
                            fmt::format("about {} W, like the host's other GPUs", decimal(usual_watts, 0)), observed);
}

void judge_soak_gpus(const SoakView& cluster, Findings& findings) {
  each_soaked_host(cluster, findings, [&](DeviceId host, const SoakFacts& soak) {
    const DeviceFacts& facts = cluster.facts[host];
    if (!findings.has(host, facts.gpus)) return;
    if (const auto sampler = gpu_capability(facts, &GpuVendor::sampler); !sampler)
      return findings.on(host).skip(sampler.error().message);
    const auto xids = new_xids(cluster.facts.load, host, cluster.profile_of(host));
    if (!xids)
      findings.on(host).error(why_unmeasured(cluster, host, "the kernel log was not read both before and after"));
    for (const KernelEvent& event : xids.value_or(std::vector<KernelEvent>()))
      findings.on(host, event.part).fail("no new Xid", event.first_line);
    if (soak.sample_failure || soak.gpus.size() < facts.gpus->gpus.size())
      findings.on(host).error(soak.sample_failure.value_or(Error{"not every GPU was sampled"}));
    std::vector<double> watts;
    for (const auto& [address, gpu] : soak.gpus) watts.push_back(gpu.watts);
    const auto limit = static_cast<double>(facts.gpus->gpus.front().power_limit_watts.value_or(0));
    if (!watts.empty() && median_of(watts) < limit / 3)
      findings.on(host).error(
          {fmt::format("its GPUs drew only {} W, so they were not under load", decimal(median_of(watts), 0)),
           "See soak.command."});
    for (const auto& [address, gpu] : soak.gpus)
      judge_loaded_gpu(cluster.profile_of(host), gpu, median_of(watts), findings.on(host, address));
  });
}

}  // namespace

Check soak_gpus() {
  return {{.id = "soak.gpus",
           .summary = "no GPU throttles, overheats or logs an Xid error during the soak",
           .reads = "Power, temperature and throttle reasons from `nvidia-smi` during the soak, and the kernel log.",
           .why = "Weak cooling and weak power supplies cause faults only at full power.",
           .remedy = "Check the GPU's cooling and the host's power supplies. For an Xid error, see gpu.xid."},
          judge_soak_gpus};
}

}  // namespace starctl::checks
