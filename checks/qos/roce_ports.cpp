#include "checks/qos/roce_ports.h"

#include <algorithm>
#include <array>
#include <map>

#include "checks/host.h"
#include "checks/norm.h"

namespace starctl::checks {
namespace {

PortQos host_qos(const DeviceFacts& facts, const std::string& interface) {
  PortQos qos{answer_on(facts.pfc, interface), answer_on(facts.dscp, interface)};
  const auto dcqcn = facts.dcqcn.or_empty().find(interface);
  if (dcqcn == facts.dcqcn.or_empty().end()) return qos;
  std::map<std::uint64_t, EcnThresholds> marking;
  for (const std::uint64_t priority : dcqcn->second.notifying) {
    if (std::ranges::count(dcqcn->second.reacting, priority) > 0) marking[priority] = {};
  }
  qos.ecn = marking;
  return qos;
}

using PlaneQos = std::map<PortId, PortQos>;

// The RoCE DSCP and priority. Without a planned DSCP, it is the one that most ports map to a PFC priority, or else 26.
std::pair<Dscp, std::uint64_t> roce_class(const Plane& plane, const PlaneQos& ports) {
  std::array<std::array<std::size_t, 8>, 64> votes{};  // ports, by DSCP and then by priority
  for (const auto& [id, qos] : ports) {
    for (std::size_t dscp = 0; qos.dscp && dscp < votes.size(); ++dscp) {
      const std::size_t priority = qos.dscp->at(dscp).value_or(8);  // 8 means unmapped
      const bool is_protected = plane.is_lossless()
                                    ? qos.pfc && std::ranges::count(*qos.pfc, priority) > 0
                                    : qos.ecn && qos.ecn->contains(priority) && dscp == Plane::kUsualDscp;
      if (priority < 8 && (plane.dscp ? dscp == *plane.dscp : is_protected)) ++votes.at(dscp).at(priority);
    }
  }
  std::pair<Dscp, std::uint64_t> best{plane.dscp.value_or(Plane::kUsualDscp), Plane::kUsualPriority};
  for (std::size_t dscp = 0; dscp < votes.size(); ++dscp) {
    for (std::uint64_t priority = 0; priority < 8; ++priority) {
      if (votes.at(dscp).at(priority) > votes.at(best.first).at(best.second))
        best = {static_cast<Dscp>(dscp), priority};
    }
  }
  return best;
}

void judge_plane(const LinksView& cluster, const Plane& plane, const PlaneQos& ports,
                 PortResult (*judge)(const RocePort&), PortResults& results) {
  const auto [dscp, priority] = roce_class(plane, ports);
  const auto tier_of = [&](PortId id) {
    return std::pair(cluster.inventory.owner(id).role, cluster.fabric.at(id)->speed);
  };
  Norm<EcnThresholds, std::pair<Role, std::optional<Speed>>> thresholds;
  for (const auto& [id, qos] : ports) {
    if (qos.ecn && qos.ecn->contains(priority)) thresholds.add(tier_of(id), qos.ecn->at(priority));
  }
  for (const auto& [id, qos] : ports)
    results.add(id, judge({cluster, id, qos, ports.contains(peer_of(id)) ? &ports.at(peer_of(id)) : nullptr, dscp,
                           priority, thresholds.usual(tier_of(id))}));
}

}  // namespace

PortResult RocePort::unread_setting(std::string_view what) const {
  const Device& device = cluster.inventory.owner(id);
  if (device.is_host())
    return undetermined(
        {fmt::format("`dcb` does not report its {}", what),
         "Install iproute2 5.11 or later, or check the setting with the vendor's tool and waive this check."});
  return undetermined({fmt::format("starctl cannot read the {} of this switch (os: {})", what, name_of(device.os)),
                       "Check the setting on the switch, and waive this check."});
}

Judgement<LinksView> each_roce_port(PortResult (*judge)(const RocePort&)) {
  return [judge](const LinksView& cluster, Findings& findings) {
    const Inventory& inventory = cluster.inventory;
    PortResults results(cluster, findings);
    std::map<PlaneId, PlaneQos> planes;
    for (const CableId cable : scanned_cables(cluster)) {
      for (const PortId end : ends_of(cable)) {
        const LinkPort* port = cluster.fabric.at(end);
        if (inventory.plane_of(end).transport != Transport::roce) {
          results.add(end, skipped("its plane does not carry RoCE"));
        } else if (port == nullptr || port->is_virtual) {
          results.add(end, port == nullptr ? unread(cluster, end) : skipped("a virtual port has no queues"));
        } else {
          planes[inventory[cable].plane][end] =
              inventory.owner(end).is_host() ? host_qos(cluster.facts[inventory[end].device], port->name) : port->qos;
        }
      }
    }
    for (const auto& [plane, ports] : planes) judge_plane(cluster, inventory[plane], ports, judge, results);
  };
}

}  // namespace starctl::checks
