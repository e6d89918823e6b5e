#include <algorithm>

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
    if (event.resolved || event.severity < (old ? Health::critical : Health::warning)) continue;
    (event.severity == Health::critical && !old ? critical : lesser).push_back(&event);
  }
  const auto summary = [](std::vector<const BmcEvent*> events, std::string_view noun, std::string_view plural) {
    constexpr std::size_t kMostQuoted = 5;
    std::stable_sort(events.begin(), events.end(),
                     [](const auto* a, const auto* b) { return a->created > b->created; });
    std::string text = counted(events.size(), noun, plural) + ", latest first:";
    for (std::size_t i = 0; i < std::min(events.size(), kMostQuoted); ++i)
      text += fmt::format(" [{}] {}", events[i]->id, events[i]->message);
    return text;
  };
  if (!critical.empty()) host.on().fail("no open entry", summary(critical, "critical entry", "critical entries"));
  if (!lesser.empty())
    host.on().warn("no open entry", summary(lesser, "lesser or older entry", "lesser or older entries"));
  if (const auto& gap = host.facts.bmc.log_gap) {
    host.on().error(*gap);
  } else if (critical.empty() && lesser.empty()) {
    host.on().pass("no open entry");
  }
}

}  // namespace

Check bmc_events() {
  return {{.id = "bmc.events",
           .weight = Weight::tuning,
           .summary = "the BMC's event log holds no open critical entry",
           .reads = "Every page of each system's and manager's event log, over Redfish. A critical entry older than "
                    "`event_age` only warns.",
           .why = "It is the only record of a fault that reset the host, or that came and went.",
           .remedy = "Have the part that the entry names examined, then mark the entry resolved or clear the log.",
           .costly = Costly::bmc},
          each_host(judge_bmc_events)};
}

}  // namespace starctl::checks
