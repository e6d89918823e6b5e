#include "reports/merge/plan_changes.h"

#include "core/text.h"

namespace starctl {
namespace {

Strength planned_demands(const Inventory& plan, CableId cable, std::string_view check) {
  const Plane& plane = plan[plan[cable].plane];
  const auto speed = plan.planned_speed(cable);
  Strength demands;
  if (speed && equals_any(check, {"port.speed", "link.speed"}))
    demands.at_least("planned speed", speed->bits_a_second(), to_string(*speed));
  if (plane.mtu && equals_any(check, {"port.mtu", "link.mtu", "rdma.mtu"}))
    demands.at_least("planned MTU", *plane.mtu, fmt::to_string(*plane.mtu));
  if (plane.fec && check == "link.fec") demands.includes(fmt::format("planned FEC mode {}", name_of(*plane.fec)));
  if (plane.transport == Transport::roce && plane.is_lossless() && equals_any(check, {"qos.pfc", "qos.watchdog"}))
    demands.includes("lossless RoCE plane");
  return demands;
}

}  // namespace

std::optional<std::string> shortfall_of_old_plan(const Inventory& old, CableId cable, const Inventory& newest,
                                                 const IdMap& in_newest, std::string_view check) {
  const auto same = in_newest(cable);
  return same ? planned_demands(old, cable, check).shortfall_from(planned_demands(newest, *same, check)) : std::nullopt;
}

std::optional<std::string> shortfall_of_newest_plan(const Inventory& old, const Finding& finding,
                                                    const Inventory& newest, const IdMap& in_newest) {
  const auto device = old.find_device(finding.device);
  if (!device) return std::nullopt;
  const auto named = old.find_port(*device, finding.component);
  for (const PortId port : old.ports_of(*device)) {
    const auto same = named.value_or(port) == port ? in_newest(cable_of(port)) : std::nullopt;
    if (!same) continue;
    if (auto shortfall = planned_demands(newest, *same, finding.check)
                             .shortfall_from(planned_demands(old, cable_of(port), finding.check)))
      return shortfall;
  }
  return std::nullopt;
}

}  // namespace starctl
