#include "checks/link/links.h"

#include <algorithm>

#include "evidence/device_facts.h"

namespace starctl::checks {

std::vector<CableId> scanned_cables(const LinksView& cluster) {
  std::vector<CableId> cables;
  for (std::size_t i = 0; i < cluster.inventory.cables().size(); ++i) {
    if (cluster.fabric.cabling.states[i] != CableState::left_out) cables.push_back(id_at<CableId>(i));
  }
  return cables;
}

PortResult unread(const LinksView& cluster, PortId port) {
  const DeviceId id = cluster.inventory[port].device;
  const Device& device = cluster.inventory[id];
  const FabricView& view = cluster.fabric;
  if (view.cabling.unseen.contains(id) && !device.has_login()) return undetermined(view.cabling.unseen.at(id));
  if (!device.has_login() && device.os != Os::infiniband) return skipped("it is never contacted");
  if (device.has_login() && !cluster.facts[id].login) return skipped("starctl could not log in to it");
  if (view.survey.unread.contains(id)) return undetermined(view.survey.unread.at(id));
  return undetermined({fmt::format("there is no port '{}'", device.local_name(cluster.inventory[port].name)),
                       "Correct the port's name in the cable sheet, or map it under `ports:`."});
}

const PortTable* pasted_ports(const LinksView& cluster) {
  if (!cluster.context.pasted || cluster.hosts.empty()) return nullptr;
  const auto& table = cluster.facts[cluster.hosts.front()].pasted_ports;
  return table ? &*table : nullptr;
}

Judgement<LinksView> each_port(PortResult (*judge)(const LinkPort&, const LinkLimits&)) {
  return [judge](const LinksView& cluster, Findings& findings) {
    if (const PortTable* pasted = pasted_ports(cluster)) {
      for (const LinkPort& port : pasted->ports) {
        PortResult result = judge(port, cluster.limits);
        if (result.status != Status::error) report(std::move(result), findings.on(cluster.hosts.front(), port.name));
      }
    }
    PortResults results(cluster, findings);
    for (const CableId cable : scanned_cables(cluster)) {
      for (const PortId end : ends_of(cable)) {
        const LinkPort* port = cluster.fabric.at(end);
        if (port == nullptr) {
          results.add(end, unread(cluster, end));
        } else {
          const bool has_link = port->state != LinkState::no_link && port->state != LinkState::disabled;
          results.add(end, has_link || port->rise_of(LinkCounter::flaps) > 0U ? judge(*port, cluster.limits)
                                                                              : skipped("it has no link"));
        }
      }
    }
  };
}

Judgement<LinksView> each_link(PortResult (*judge)(const Link&)) {
  return [judge](const LinksView& cluster, Findings& findings) {
    PortResults results(cluster, findings);
    for (const CableId cable : scanned_cables(cluster)) {
      const auto [a, b] = ends_of(cable);
      const bool is_usable =
          cluster.fabric.is_up(cable) && cluster.fabric.cabling.states[index_of(cable)] != CableState::wrong;
      results.add(a, is_usable ? judge({cluster, cable, {cluster.fabric.at(a), cluster.fabric.at(b)}})
                               : skipped("it did not pass link.state"));
    }
  };
}

void for_each_switch(const LinksView& cluster, Findings& findings,
                     const std::function<void(DeviceId, const PortTable&)>& judge) {
  for (const DeviceId id : cluster.switches) {
    if (cluster.fabric.survey.unread.contains(id)) {
      findings.on(id).error(cluster.fabric.survey.unread.at(id));
    } else {
      judge(id, *cluster.facts[id].readings.at(ReadKind::health));
    }
  }
}

std::string as_rate(std::uint64_t rise, const LinkPort& port) {
  const auto interval = std::max(std::chrono::duration_cast<Millis>(port.interval.value_or(Micros{})), Millis(1));
  return fmt::format("{} in {} ({} a second)", with_separators(rise), to_string(interval),
                     decimal(static_cast<double>(rise) / seconds_in(interval), 2));
}

std::optional<PortResult> without_rate(const LinkPort& port, LinkCounter which, std::string_view what) {
  if (const auto why = standstill_of(port); why && which != LinkCounter::flaps) return undetermined(*why);
  const Sampled* counter = port.counter(which);
  if (counter == nullptr)
    return undetermined({fmt::format("its {} were not counted", what),
                         "Check that the device reports its counters. On InfiniBand, that needs a subnet manager."});
  if (counter->is_stuck && counter->rise.value_or(0) == 0)
    return failed("a counter that can still rise", fmt::format("its count of {} is stuck at its maximum value", what),
                  "Clear the port's counters, and scan again.");
  if (!counter->rise)
    return undetermined(
        {fmt::format("its {} were read only once, or cleared between the readings", what), "Scan again."});
  return std::nullopt;
}

}  // namespace starctl::checks
