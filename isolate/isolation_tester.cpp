#include "isolate/isolation_tester.h"

#include <algorithm>

#include "core/text.h"
#include "diagnose/culprits.h"

namespace starctl {
namespace {

bool is_among(const Culprit& culprit, const std::vector<Culprit>& others) {
  const auto is_same = [&](const Culprit& other) { return describe(other) == describe(culprit); };
  return std::ranges::any_of(
      others, [&](const Culprit& other) { return is_same(other) || std::ranges::any_of(other.alternatives, is_same); });
}

bool lies_beside(const Inventory& inventory, const Culprit& culprit, const Part& part) {
  if (culprit.kind == CulpritKind::network_switch) return true;
  for (const CableId cable : cables_lost_with(inventory, part)) {
    for (const PortId end : ends_of(cable)) {
      if (involves(inventory, culprit, inventory.device_at(end))) return true;
    }
  }
  return false;
}

}  // namespace

bool involves(const Inventory& inventory, const Culprit& culprit, const Part& part) {
  const auto is_other = [&](const Culprit& other) { return involves(inventory, other, part); };
  if (std::ranges::any_of(culprit.alternatives, is_other)) return true;
  if (const auto* device = std::get_if<DeviceId>(&part))
    return culprit.device == inventory[*device].name || culprit.peer_device == inventory[*device].name;
  const auto ends = ends_of(std::get<CableId>(part));
  return std::ranges::any_of(ends, [&](PortId end) {
    return culprit.device == inventory.owner(end).name && culprit.port == inventory[end].name;
  });
}

bool shows_loss_at(const Inventory& inventory, const Symptoms& symptoms, const Part& part, double probability) {
  const bool is_a_host = kind_of(inventory, part) == PartKind::host;
  return std::ranges::any_of(symptoms.lossy, [&](const Suspect& suspect) {
    return suspect.probability >= probability &&
           (suspect.part == part || (is_a_host && involves(inventory, culprit_for(inventory, suspect.part, 0), part)));
  });
}

std::optional<std::string> new_loss_beside(const Inventory& inventory, const Part& part, const Symptoms& before,
                                           const Symptoms& after) {
  if (after.cleared_no_cable && !before.cleared_no_cable) return "without it no cable can be probed: " + after.gap;
  // A distant fault that only the second measurement found was not caused by the isolation.
  for (const Culprit& culprit : after.culprits) {
    if (!is_among(culprit, before.culprits) && lies_beside(inventory, culprit, part))
      return fmt::format("without it, packets are lost at the {}", describe(culprit));
  }
  return std::nullopt;
}

std::optional<std::string> loss_remains(const Inventory& inventory, const Part& part, const Symptoms& before,
                                        const Symptoms& after) {
  if (!before.culprits.empty() &&
      std::ranges::all_of(before.culprits, [&](const Culprit& each) { return is_among(each, after.culprits); }))
    return fmt::format("the symptom is unchanged: the {} is still at fault", describe(before.culprits.front()));
  for (const Part& place : after.unexplained) {
    const Culprit culprit = culprit_for(inventory, place, 0);
    if (!before.unexplained.contains(place) && !is_among(culprit, before.culprits) &&
        lies_beside(inventory, culprit, part))
      return fmt::format("the loss is not gone: flows across the {} now lose packets", describe(culprit));
  }
  return std::nullopt;
}

}  // namespace starctl
