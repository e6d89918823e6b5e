#include "diagnose/job/lead.h"

#include <algorithm>

#include "core/host_set.h"

namespace starctl {

std::set<std::string> Lead::hosts() const {
  std::set<std::string> names;
  for (const Culprit& culprit : culprits) names.insert(culprit.device);
  names.erase("");
  return names;
}

double confidence_of(Basis basis) { return std::array{0.6, 0.8, 0.75, 0.95}.at(static_cast<std::size_t>(basis)); }

Culprit culprit_at(CulpritKind kind, std::string_view host, std::optional<JobRank> rank, Basis basis) {
  const bool is_named = !is_an_address(host);
  return {.kind = kind,
          .device = std::string(is_named ? host : ""),
          .component = std::string(is_named ? "" : host),
          .confidence = confidence_of(basis),
          .rank = kind == CulpritKind::process ? rank : std::nullopt};
}

std::string describe_ranks(const std::vector<Culprit>& processes) {
  if (processes.size() == 1) return describe(processes.front());
  std::vector<std::string> ranks;
  std::set<std::string> hosts;
  for (const Culprit& each : processes) {
    if (each.rank) ranks.push_back(fmt::to_string(*each.rank));
    if (!each.device.empty()) hosts.insert(each.device);
  }
  const std::string which = ranks.size() == processes.size() && ranks.size() <= 8 ? "ranks " + join(ranks, ", ")
                                                                                  : counted(processes.size(), "rank");
  return hosts.empty() ? which : fmt::format("{} on {}", which, fold_host_set({hosts.begin(), hosts.end()}));
}

void quote_into(Culprit& culprit, const Events& events, std::size_t most) {
  std::set<std::pair<std::string_view, const Signature*>> quoted;
  for (const Event& event : events) {
    if (quoted.size() >= most) return;
    const std::string quote = event->quote();
    if (std::count(culprit.evidence.begin(), culprit.evidence.end(), quote) > 0 ||
        !quoted.emplace(event.host, event->signature).second)
      continue;
    culprit.evidence.push_back(quote);
    if (!event->line->raised_at.empty() && !event->is(LineRole::victim))
      culprit.evidence.push_back("It was raised at " + event->line->raised_at + ".");
  }
}

}  // namespace starctl
