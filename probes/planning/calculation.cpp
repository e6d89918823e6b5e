#include "probes/planning/calculation.h"

#include <random>
#include <set>

#include "inventory/topology.h"

namespace starctl::planner {
namespace {

constexpr std::size_t kDrawsOfTheHash = 8;

Route random_route(const Topology& topology, const Flow& flow, std::mt19937& random) {
  Route route{0, {{peer_of(flow.from)}}};
  const DeviceId goal = topology.far_device(flow.to);
  for (DeviceId at = topology.far_device(flow.from); at != goal;) {
    const auto next_hops = topology.next_hops_to(at, goal);
    const PortId way = next_hops[random() % next_hops.size()];
    route.passages.push_back({peer_of(way)});
    at = topology.far_device(way);
  }
  route.passages.push_back({flow.to});
  return route;
}

// The ports of one NIC are named as in nic3p0 and nic3p1.
std::string_view nic_of(std::string_view port) {
  const std::size_t stem = port.size() - 2;
  return port.size() > 3 && port[stem] == 'p' && std::isdigit(port[stem - 1]) != 0 ? port.substr(0, stem) : port;
}

// Both ports of a NIC reach its GPU, so two flows swap destinations if that shortens them, as is common in a ZCube.
void use_nearest_ports(const Topology& topology, std::vector<Flow>& flows) {
  const Inventory& inventory = topology.inventory();
  const auto length = [&](PortId from, PortId to) {
    return topology.far_device(from) == topology.far_device(to)
               ? 1
               : topology.switches_between(from, to).value_or(Topology::kUnreachable);
  };
  for (std::size_t a = 0; a < flows.size(); ++a) {
    for (std::size_t b = a + 1;
         b < flows.size() && inventory.device_at(flows[a].from) == inventory.device_at(flows[b].from) &&
         nic_of(inventory[flows[a].from].name) == nic_of(inventory[flows[b].from].name) &&
         flows[a].phase == flows[b].phase;
         ++b) {
      if (length(flows[a].from, flows[b].to) + length(flows[b].from, flows[a].to) <
          length(flows[a].from, flows[a].to) + length(flows[b].from, flows[b].to))
        std::swap(flows[a].to, flows[b].to);
    }
  }
}

// Averages several random hashings, because a single one could be lucky.
LoadFigures mean_by_chance(const Inventory& inventory, const Job& job, std::vector<Flow>& flows) {
  LoadFigures mean{0, 0};
  for (std::size_t draw = 0; draw < kDrawsOfTheHash; ++draw) {
    for (Flow& flow : flows) flow.chosen = draw % std::max<std::size_t>(flow.routes.size(), 1);
    const LoadFigures drawn = load_of(inventory, job, flows, Routes::chosen);
    mean.uplink_stddev += drawn.uplink_stddev / kDrawsOfTheHash;
    mean.slowdown += drawn.slowdown / kDrawsOfTheHash;
  }
  return mean;
}

}  // namespace

DesignFigures calculate(const Inventory& inventory, const Job& job, const std::vector<DeviceId>& hosts,
                        Collective collective, std::size_t tries) {
  DesignFigures figures{.name = inventory.name, .hosts = hosts.size()};
  std::set<DeviceId> in_use;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (!job.can_use(inventory, cable_of(port))) continue;
    if (!inventory.owner(port).is_host()) in_use.insert(inventory.device_at(port));
    figures.cables += i % 2;
  }
  figures.switches = in_use.size();
  for (const PortId port : job.ports_of(inventory, hosts.front()))
    figures.host_speed.megabits += inventory.planned_speed(cable_of(port)).value_or(Speed{}).megabits;
  const Topology topology(inventory, job.plane, job.isolated_cables);
  auto flows = flows_of(inventory, job, hosts, collective);
  use_nearest_ports(topology, flows);
  std::mt19937 random(hosts.size());
  for (Flow& flow : flows) {
    const auto switches = flow.is_local(inventory) ? 1 : topology.switches_between(flow.from, flow.to);
    figures.unreachable_flows += switches ? 0 : 1;
    figures.switches_on_a_path += switches.value_or(0);
    for (std::size_t i = 0; switches > 0 && i < (switches == 1 ? 1 : tries); ++i)
      flow.routes.push_back(random_route(topology, flow, random));
  }
  figures.switches_on_a_path /= static_cast<double>(std::max<std::size_t>(flows.size() - figures.unreachable_flows, 1));
  figures.hashed = mean_by_chance(inventory, job, flows);
  balance(inventory, flows, {});
  figures.planned = load_of(inventory, job, flows, Routes::chosen);
  return figures;
}

}  // namespace starctl::planner
