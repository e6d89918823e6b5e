#include "isolate/examiner.h"

#include <algorithm>

#include "core/text.h"

namespace starctl {
namespace {

std::set<std::string> suspects_in(const Culprit& culprit) {
  std::set<std::string> names = {describe(culprit)};
  for (const Culprit& other : culprit.alternatives) names.insert(describe(other));
  return names;
}

bool is_among(const Culprit& culprit, const std::vector<Culprit>& others) {
  return std::any_of(others.begin(), others.end(),
                     [&](const Culprit& other) { return suspects_in(other).contains(describe(culprit)); });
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
  if (std::any_of(culprit.alternatives.begin(), culprit.alternatives.end(), is_other)) return true;
  if (const auto* device = std::get_if<DeviceId>(&part))
    return culprit.device == inventory[*device].name || culprit.peer_device == inventory[*device].name;
  const auto ends = ends_of(std::get<CableId>(part));
  return std::any_of(ends.begin(), ends.end(), [&](PortId end) {
    return culprit.device == inventory.owner(end).name && culprit.port == inventory[end].name;
  });
}

std::string why_in_vain(const Inventory& inventory, const Part& part, const std::vector<Culprit>& before,
                        const std::vector<Culprit>& after) {
  if (!before.empty() &&
      std::all_of(before.begin(), before.end(), [&](const Culprit& each) { return is_among(each, after); }))
    return concat("the symptom is unchanged: the ", describe(before.front()), " is still at fault");
  // A fault far away that only the second look caught is not this one's doing.
  for (const Culprit& culprit : after) {
    if (!is_among(culprit, before) && lies_beside(inventory, culprit, part))
      return concat("without it, packets are lost at the ", describe(culprit));
  }
  return "";
}

}  // namespace starctl
