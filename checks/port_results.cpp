#include "checks/port_results.h"

#include <algorithm>

#include "core/host_set.h"

namespace starctl::checks {

void report(PortResult result, Findings::Subject subject) {
  switch (result.status) {
    case Status::pass:
      return std::move(subject).pass(std::move(result.observed));
    case Status::skip:
      return std::move(subject).because(result.cause).skip(std::move(result.observed));
    case Status::warn:
      return std::move(subject).warn(std::move(result.expected), std::move(result.observed), result.remedy);
    case Status::error:
      return std::move(subject).error({result.observed, result.remedy});
    case Status::fail:
      return std::move(subject).fail(std::move(result.expected), std::move(result.observed), result.remedy);
  }
}

// On InfiniBand, a port's number can be the label of a different cage, so a technician could pull the wrong cable.
std::string PortResults::faceplate_labels(CableId cable) const {
  std::vector<std::string> labels;
  for (const PortId end : ends_of(cable)) {
    if (fabric_ == nullptr || fabric_->in_band_at(end) == nullptr) continue;
    const SeenPort& seen = fabric_->survey[fabric_->placement.seen_of[index_of(end)].value_or(SeenPortId{})];
    if (seen.is_labelled && seen.label() != inventory_[end].name)
      labels.push_back(fmt::format("{} {}", inventory_.owner(end).name, seen.label()));
  }
  return labels.empty() ? "" : fmt::format(" (on the faceplate: {})", join(labels, ", "));
}

void PortResults::add(PortId port, PortResult result) {
  if (result.status == Status::warn || result.status == Status::fail) {
    result.observed += faceplate_labels(cable_of(port));
    return report(std::move(result), findings_.on(port));
  }
  auto& own = shared_[index_of(inventory_[port].device)];
  const auto same =
      std::ranges::find_if(own, [&](const Shared& each) { return each.result.observed == result.observed; });
  Shared& shared = same != own.end() ? *same : own.emplace_back(Shared{std::move(result), port});
  ++shared.ports;
  if (shared.result.status == Status::skip) shared.skipped_ports.push_back(inventory_[port].name);
}

PortResults::~PortResults() {
  for (auto& own : shared_) {
    // If other ports of the device passed, a skip names its ports, so that they do not seem to have passed too.
    const bool has_pass =
        std::ranges::any_of(own, [](const Shared& each) { return each.result.status == Status::pass; });
    for (auto& [result, first, ports, skipped_ports] : own) {
      const bool names_port = result.status == Status::error && ports == 1;
      if (!names_port && result.status != Status::skip)
        result.observed = fmt::format("{}: {}", counted(ports, "port"), result.observed);
      report(std::move(result),
             names_port ? findings_.on(first)
                        : findings_.on(inventory_[first].device, has_pass ? fold_host_set(skipped_ports) : ""));
    }
  }
}

}  // namespace starctl::checks
