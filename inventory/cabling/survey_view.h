#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "inventory/cabling/cabling_diff.h"

namespace starctl {

// Looks up what a survey observed at the plan's ports.
class SurveyView {
 public:
  SurveyView(const Inventory& inventory, const Survey& seen, const Placement& placed)
      : plan(inventory), survey(seen), placement(placed) {}

  const Inventory& plan;
  const Survey& survey;
  const Placement& placement;

  std::optional<SeenPortId> seen(PortId port) const { return placement.seen_of[index_of(port)]; }
  std::optional<PortId> planned(SeenPortId port) const { return placement.planned_of[index_of(port)]; }
  std::optional<DeviceId> device_at(SeenPortId port) const { return placement.device_of[index_of(survey[port].node)]; }
  bool is_seen(DeviceId device) const { return !placement.nodes_of[index_of(device)].empty(); }

  // Where the port's cable really leads.
  std::optional<SeenPortId> far_end(PortId port) const;
  // Returns whether the port is known to be a specific planned port, or known to be unplanned.
  bool is_identified(SeenPortId port) const;
  bool has_no_link(PortId port) const;

  CableEnd end_of(PortId port) const;
  CableEnd end_of(SeenPortId port) const;
};

// A link that the plan does not have.
using StrayLink = std::array<SeenPortId, 2>;

// Explains each stray link as a planned cable with one end in the wrong port, if possible. The remaining links are
// unexpected, and the remaining cables are missing.
std::vector<Difference> explain_strays(const SurveyView& observed, const std::vector<StrayLink>& strays);

Difference missing_cable(const SurveyView& observed, CableId cable);

// "leaf3 port 17"
std::string describe(const CableEnd& end);

}  // namespace starctl
