#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_roce_ecn(const Host& host, const Nic& nic) {
  if (host.profile.nic.ecn != true) return host.on(nic.interface).skip("the profile does not require it");
  if (!host.has(host.facts.dcqcn)) return;
  const auto found = host.facts.dcqcn->find(nic.interface);
  if (found == host.facts.dcqcn->end()) {
    const std::string why = "this driver does not show its ECN settings";
    if (!host.profile.is_named()) return host.on(nic.interface).skip(why);
    return host.on(nic.interface)
        .error({why, "Read them with mlxconfig, and set `nic.ecn: any` in the profile.", ErrorKind::not_installed});
  }
  const Dcqcn& dcqcn = found->second;
  Priorities lossless = host.profile.nic.pfc_priorities;
  if (lossless.empty()) lossless = answer_on(host.facts.pfc, nic.interface).value_or(Priorities{});
  const auto covers = [&](const Priorities& enabled) {
    return !enabled.empty() &&
           std::ranges::all_of(lossless, [&](auto each) { return std::ranges::count(enabled, each) > 0; });
  };
  const bool on = covers(dcqcn.notifying) && covers(dcqcn.reacting);
  host.on(nic.interface)
      .tune(on, lossless.empty() ? "on" : "on for priority " + listed(lossless),
            on ? "on" : fmt::format("notifies on {}; reacts on {}", listed(dcqcn.notifying), listed(dcqcn.reacting)));
}

}  // namespace

Check roce_ecn() {
  return {{.id = "roce.ecn",
           .weight = Weight::tuning,
           .summary = "every RoCE port sends and reacts to congestion notifications on each lossless priority",
           .reads = "ecn/roce_np/enable and ecn/roce_rp/enable under /sys/class/net (NVIDIA's own driver only).",
           .why = "Without ECN, only PFC slows a sender. PFC pauses every flow on the link and spreads upstream.",
           .remedy = "Write 1 to roce_np/enable/PRIORITY and roce_rp/enable/PRIORITY.",
           .collector = OptionalCollector::qos,
           .blames = Blames::nic,
           .profile_key = "nic.ecn"},
          each_nic(judge_roce_ecn, LinkLayer::ethernet)};
}

}  // namespace starctl::checks
