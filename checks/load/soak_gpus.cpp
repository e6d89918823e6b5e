#include <algorithm>

#include "checks/load/blame.h"
#include "checks/load/soaked.h"
#include "core/text.h"
#include "devices/host/gpu_vendor.h"

namespace starctl::checks {
namespace {

// Empty where the log was not read twice.
std::optional<std::vector<KernelEvent>> new_xids(const LoadEvidence& load, DeviceId host, const Profile& profile) {
  const HostSample* before = load.sample(Occasion::soak_start, host);
  const HostSample* after = load.sample(Occasion::soak_end, host);
  if (before == nullptr || after == nullptr || !before->kernel_log || !after->kernel_log) return std::nullopt;
  auto events = after->kernel_log->events;
  const auto& earlier = before->kernel_log->events;
  std::erase_if(events, [&](const KernelEvent& event) {
    const bool is_harmless =
        event.kind == KernelEventKind::xid &&
        std::count(profile.gpu.harmless_xids.begin(), profile.gpu.harmless_xids.end(), event.code) > 0;
    return (event.kind != KernelEventKind::xid && !(event.kind == KernelEventKind::sxid && event.fatal)) ||
           is_harmless || std::any_of(earlier.begin(), earlier.end(), [&](const KernelEvent& old) {
             return old.first_line == event.first_line && old.count == event.count;
           });
  });
  return events;
}

void judge_loaded_gpu(const Profile& profile, const GpuUnderLoad& gpu, double usual_watts, Findings::Subject subject) {
  constexpr double kShareOfUsualPower = 0.8;
  const std::string observed = fmt::format("at most {} W and {}", decimal(gpu.watts, 0), to_string(gpu.temperature));
  const Slowdowns& slowed = gpu.slowdowns;
  if (slowed.power_brake) return std::move(subject).fail("full clocks", observed + "; the power brake slowed it");
  if (slowed.hardware_thermal || slowed.software_thermal)
    return std::move(subject).fail("full clocks", observed + "; it slowed for heat");
  if (slowed.hardware) return std::move(subject).fail("full clocks", observed + "; its hardware slowed it");
  if (profile.gpu.max_temperature && gpu.temperature > *profile.gpu.max_temperature)
    return std::move(subject).fail("at most " + to_string(*profile.gpu.max_temperature), observed);
  std::move(subject).advise(gpu.watts >= kShareOfUsualPower * usual_watts,
                            fmt::format("about {} W, as the host's other GPUs", decimal(usual_watts, 0)), observed);
}

void judge_soak_gpus(const SoakView& cluster, Findings& findings) {
  each_soaked_host(cluster, findings, [&](DeviceId host, const SoakFacts& soak) {
    const DeviceFacts& facts = cluster.facts[host];
    if (!findings.has(host, facts.gpus)) return;
    if (const auto sampler = gpu_capability(facts, &GpuVendor::sampler); !sampler)
      return findings.on(host).skip(sampler.error().message);
    const auto xids = new_xids(cluster.facts.load, host, cluster.profile_of(host));
    if (!xids)
      findings.on(host).error(why_unmeasured(cluster, host, "the kernel's log was not read both before and after"));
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
           .summary = "the GPUs hold their clocks under load, and log no Xid",
           .reads = "Power, temperature and the reasons for slowing from `nvidia-smi`, sampled through the soak; the "
                    "kernel's log before and after.",
           .why = "Weak cooling and weak power supplies show only at full power.",
           .remedy = "Check the GPU's cooling and the host's power supplies; for an Xid, see gpu.xid."},
          judge_soak_gpus};
}

}  // namespace starctl::checks
