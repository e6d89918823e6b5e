#include "checks/bmc/bmc_parts.h"

namespace starctl::checks {
namespace {

void judge_bmc_events(const Host& host) {
  if (!has_bmc(host) || !host.has(host.facts.bmc.events)) return;
  const auto now = host.cluster.context.now;
  const auto window = host.profile.system.event_age;
  std::vector<const BmcEvent*> critical;
  std::vector<const BmcEvent*> lesser;
  for (const BmcEvent& event : *host.facts.bmc.events) {
    const bool old = now && window && event.created && *now - *event.created > *window;
    if (event.resolved) continue;
    if (event.severity == Health::critical && !old) critical.push_back(&event);
    if (event.severity == (old ? Health::critical : Health::warning)) lesser.push_back(&event);
  }
  const auto summary = [](std::vector<const BmcEvent*> events, std::string_view noun, std::string_view plural) {
    constexpr std::size_t kMostQuoted = 5;
    std::ranges::stable_sort(events, [](const auto* a, const auto* b) { return a->created > b->created; });
    std::string text = counted(events.size(), noun, plural) + ", latest first:";
    for (std::size_t i = 0; i < std::min(events.size(), kMostQuoted); ++i)
      text += fmt::format(" [{}] {}", events[i]->id, events[i]->message);
    return text;
  };
  if (!critical.empty()) host.on().fail("no unresolved entry", summary(critical, "critical entry", "critical entries"));
  if (!lesser.empty())
    host.on().warn("no unresolved entry", summary(lesser, "minor or older entry", "minor or older entries"));
  if (const auto& gap = host.facts.bmc.log_gap) return host.on().error(*gap);
  if (critical.empty() && lesser.empty()) host.on().pass("no unresolved entry");
}

}  // namespace

Check bmc_events() {
  return {{.id = "bmc.events",
           .weight = Weight::tuning,
           .summary = "the BMC's event log has no unresolved warning or critical entry",
           .reads = "The system and manager event logs, over Redfish. Only critical entries within `event_age` fail.",
           .why = "This log may be the only record of an intermittent fault, or of one that reset the host.",
           .remedy = "Inspect the part that the entry names, then mark the entry resolved or clear the log.",
           .collector = OptionalCollector::bmc},
          each_host(judge_bmc_events)};
}

}  // namespace starctl::checks
