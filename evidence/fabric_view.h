#pragma once

#include <list>
#include <map>
#include <optional>
#include <vector>

#include "evidence/subnet_facts.h"
#include "inventory/cabling/cabling_diff.h"

namespace starctl {

// Where an InfiniBand port was seen.
struct InBand {
  const ScannedSubnet* scan = nullptr;
  const SubnetNode* node = nullptr;
  const SubnetPort* port = nullptr;
};

// One reading of the whole fabric, compared with the plan. It points into the facts that it was made from.
struct FabricView {
  Survey survey;
  std::vector<const LinkPort*> details;  // by SeenPortId; null for a port that is known only as a neighbour
  std::map<SeenPortId, InBand> in_band;
  std::list<LinkPort> merged;  // adapter ports, combining the subnet scan with the host's own reading
  Placement placement;
  CablingDiff cabling;

  FabricView() = default;
  FabricView(FabricView&&) = default;
  FabricView& operator=(FabricView&&) = default;

  SeenPortId add(SeenPort port, const LinkPort* detail) {
    details.push_back(detail);
    return survey.add(std::move(port));
  }

  const LinkPort* at(PortId port) const {
    const auto seen = placement.seen_of[index_of(port)];
    return seen ? details[index_of(*seen)] : nullptr;
  }

  const InBand* in_band_at(PortId port) const {
    const auto seen = placement.seen_of[index_of(port)];
    return seen && in_band.contains(*seen) ? &in_band.at(*seen) : nullptr;
  }

  bool is_up(CableId cable) const {
    const auto state_at = [&](PortId end) { return at(end) != nullptr ? at(end)->state : std::nullopt; };
    const auto a = state_at(ends_of(cable)[0]);
    const auto b = state_at(ends_of(cable)[1]);
    return (a || b) && a.value_or(LinkState::up) == LinkState::up && b.value_or(LinkState::up) == LinkState::up;
  }
};

}  // namespace starctl
