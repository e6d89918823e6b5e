#include "checks/opinions.h"

#include <algorithm>

#include "core/host_set.h"
#include "core/text.h"
#include "evidence/fabric_view.h"

namespace starctl::checks {

void report(Opinion opinion, Findings::Subject subject) {
  switch (opinion.status) {
    case Status::pass:
      return std::move(subject).pass(std::move(opinion.observed));
    case Status::skip:
      return std::move(subject).because(opinion.cause).skip(std::move(opinion.observed));
    case Status::warn:
      return std::move(subject).warn(std::move(opinion.expected), std::move(opinion.observed), opinion.remedy);
    case Status::error:
      return std::move(subject).error({opinion.observed, opinion.remedy});
    case Status::fail:
      return std::move(subject).fail(std::move(opinion.expected), std::move(opinion.observed), opinion.remedy);
  }
}

// On InfiniBand a port's number is also another cage's, and whoever goes by it pulls the wrong cable.
std::string Opinions::faceplate_labels(CableId cable) const {
  std::vector<std::string> labels;
  for (const PortId end : ends_of(cable)) {
    if (fabric_ == nullptr || fabric_->in_band_at(end) == nullptr) continue;
    const SeenPort& seen = fabric_->survey[fabric_->placement.seen_of[index_of(end)].value_or(SeenPortId{})];
    if (seen.is_labelled && seen.label() != inventory_[end].name)
      labels.push_back(fmt::format("{} {}", inventory_.owner(end).name, seen.label()));
  }
  return labels.empty() ? "" : fmt::format(" (on the faceplate: {})", join(labels, ", "));
}

void Opinions::add(PortId port, Opinion opinion) {
  if (opinion.status == Status::warn || opinion.status == Status::fail) {
    opinion.observed += faceplate_labels(cable_of(port));
    return report(std::move(opinion), findings_.on(port));
  }
  auto& own = shared_[index_of(inventory_[port].device)];
  const auto same = std::find_if(own.begin(), own.end(),
                                 [&](const Shared& each) { return each.opinion.observed == opinion.observed; });
  Shared& shared = same != own.end() ? *same : own.emplace_back(Shared{std::move(opinion), port});
  ++shared.ports;
  if (shared.opinion.status == Status::skip) shared.skipped.push_back(inventory_[port].name);
}

Opinions::~Opinions() {
  for (auto& own : shared_) {
    // Beside a pass, a skip names its ports, or the pass would seem to speak for them.
    const bool has_pass =
        std::ranges::any_of(own, [](const Shared& each) { return each.opinion.status == Status::pass; });
    for (auto& [opinion, first, ports, skipped] : own) {
      const bool names_port = opinion.status == Status::error && ports == 1;
      if (!names_port && opinion.status != Status::skip)
        opinion.observed = fmt::format("{}: {}", counted(ports, "port"), opinion.observed);
      report(std::move(opinion), names_port
                                     ? findings_.on(first)
                                     : findings_.on(inventory_[first].device, has_pass ? fold_host_set(skipped) : ""));
    }
  }
}

}  // namespace starctl::checks
