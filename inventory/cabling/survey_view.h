#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/text.h"
#include "inventory/cabling/cabling_diff.h"
#include "inventory/spelling.h"

namespace starctl {

// Translates between the plan's ports (PortId) and the ports that a survey observed (SeenPortId).
struct SurveyView {
  const Inventory& plan;
  const Survey& survey;
  const Placement& placement;

  std::optional<SeenPortId> seen(PortId port) const { return placement.seen_of[index_of(port)]; }
  std::optional<PortId> planned(SeenPortId port) const { return placement.planned_of[index_of(port)]; }
  std::optional<DeviceId> device_at(SeenPortId port) const { return placement.device_of[index_of(survey[port].node)]; }
  bool is_seen(DeviceId device) const { return !placement.nodes_of[index_of(device)].empty(); }

  // Where the port's cable really leads.
  std::optional<SeenPortId> far_end(PortId port) const {
    const auto own = seen(port);
    return own ? survey[*own].peer : std::nullopt;
  }

  // Returns whether the port is known to be a specific planned port, or known to be unplanned.
  bool is_identified(SeenPortId port) const {
    const auto device = device_at(port);
    if (!device) return !survey[survey[port].node].name.empty();
    return planned(port) || (!placement.names_differ[index_of(*device)] && !survey[port].name.empty());
  }

  bool has_no_link(PortId port) const {
    if (const auto own = seen(port)) return survey[*own].up == false;
    const DeviceId device = plan[port].device;
    const auto& nodes = placement.nodes_of[index_of(device)];
    // A host's InfiniBand adapter may be in the survey without a name, so its absence proves nothing.
    const auto lists_its_links = [&](SeenNodeId node) {
      return survey[node].sight == Sight::linked_ports &&
             (survey[node].is_switch == true || survey[node].guids.empty());
    };
    return !placement.names_differ[index_of(device)] && std::ranges::any_of(nodes, lists_its_links);
  }

  CableEnd end_of(PortId port) const {
    const Device& owner = plan.owner(port);
    const auto own = seen(port);
    const auto& nodes = placement.nodes_of[index_of(plan[port].device)];
    std::string label = own && !owner.is_host() && survey[*own].is_labelled ? survey[*own].label() : plan[port].name;
    // ibnetdiscover does not list a port that has no link.
    if (!own && !nodes.empty() && survey[nodes.front()].has_twin_cages) {
      if (const auto number = parse_number<int>(port_key(label))) label = twin_cage_label(*number);
    }
    const std::string& rack = owner.rack.empty() ? plan[cable_of(port)].rack : owner.rack;
    return {.device = owner.name,
            .port = plan[port].name,
            .faceplate = label,
            .rack = rack,
            .known = plan[port].device,
            .planned = port};
  }

  CableEnd end_of(SeenPortId port) const {
    if (const auto own = planned(port)) return end_of(*own);
    const SeenPort& seen_port = survey[port];
    const SeenNode& node = survey[seen_port.node];
    const auto device = device_at(port);
    if (!device) return {node.shown_name(), seen_port.name, seen_port.label()};
    const bool is_on_a_chip = !node.chassis.empty() && placement.nodes_of[index_of(*device)].size() > 1;
    return {plan[*device].name, is_on_a_chip ? seen_port.label() : seen_port.name, seen_port.label(),
            plan[*device].rack, device};
  }
};

// A link that the plan does not have.
using StrayLink = std::array<SeenPortId, 2>;

// Explains each stray link as a planned cable with one end in the wrong port, if possible. The remaining links are
// unexpected, and the remaining cables are missing.
std::vector<Difference> explain_strays(const SurveyView& observed, const std::vector<StrayLink>& strays);

Difference missing_cable(const SurveyView& observed, CableId cable);

// "leaf3 port 17"
inline std::string describe(const CableEnd& end) {
  const std::string plain = lowercase(end.faceplate);
  return fmt::format("{}{}{}", end.device, contains(plain, "port") ? " " : " port ", end.faceplate);
}

}  // namespace starctl
