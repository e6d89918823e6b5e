#include "checks/baseline.h"

namespace starctl::checks {

void Baseline::add(const Host& host, Value value) {
  const std::string group = fmt::format("{}\n{}", host.cluster.inventory[host.id].profile, value.kind);
  norm_.add(group, value.text);
  entries_.push_back({host.id, group, std::move(value)});
}

void Baseline::judge(Findings& findings) const {
  for (const auto& [host, group, value] : entries_) {
    auto subject = findings.on(host, value.component);
    const auto usual = norm_.usual(group);
    if (!value.pinned.empty()) {
      std::move(subject).require(matches_any(value.text, value.pinned), either_of(value.pinned), value.text);
    } else if (norm_.size(group) == 1) {
      std::move(subject).skip(value.text + "; nothing to compare it with");
    } else {
      std::move(subject).advise(usual == value.text, usual ? *usual + ", like the majority" : "one value everywhere",
                                value.text);
    }
  }
}

Judgement<Cluster> compared(void (*collect)(const Host&, Baseline&)) {
  return [collect](const Cluster& cluster, Findings& findings) {
    Baseline baseline;
    for (const Host& host : hosts_in(cluster, findings)) collect(host, baseline);
    baseline.judge(findings);
  };
}

Patterns pinned_count(Count count, std::string_view noun) {
  return count ? Patterns{counted(*count, noun)} : Patterns{};
}

}  // namespace starctl::checks
