#include "inventory/shape.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace starctl {
namespace {

struct Bundle {  // all the cables to one neighbouring switch
  std::size_t to = 0;
  int cables = 0;
  CableId first{};
};

struct SwitchNode {
  DeviceId device{};
  std::vector<Bundle> bundles{};
  std::vector<PortId> host_ports{};  // the hosts' own ends
  double down = 0;                   // capacity in Mb/s, as is `up`
  double up = 0;
  int uplinks = 0;
};

using SwitchGraph = std::vector<SwitchNode>;

SwitchGraph switch_graph(const Inventory& inventory, PlaneId plane) {
  const auto in_plane = [&](PortId port) { return inventory[cable_of(port)].plane == plane; };
  SwitchGraph graph;
  std::vector<std::size_t> rank(inventory.devices().size());
  for (std::size_t i = 0; i < rank.size(); ++i) {
    const auto ports = inventory.ports_of(id_at<DeviceId>(i));
    if (inventory.devices()[i].is_host() || std::ranges::none_of(ports, in_plane)) continue;
    rank[i] = graph.size();
    graph.push_back({id_at<DeviceId>(i)});
  }
  for (SwitchNode& node : graph) {
    std::map<std::size_t, Bundle> bundles;
    for (const PortId port : inventory.ports_of(node.device)) {
      if (!in_plane(port)) continue;
      const auto capacity = static_cast<double>(inventory.planned_speed(cable_of(port)).value_or(Speed{1}).megabits);
      const Role far = inventory.owner(peer_of(port)).role;
      const Role own = inventory[node.device].role;
      if (far < own) node.down += capacity;
      if (far > own) node.up += capacity;
      if (far > own) ++node.uplinks;
      const std::size_t to = rank[index_of(inventory[peer_of(port)].device)];
      if (far == Role::host) node.host_ports.push_back(peer_of(port));
      if (far != Role::host) ++bundles.try_emplace(to, Bundle{to, 0, cable_of(port)}).first->second.cables;
    }
    for (const auto& [to, bundle] : bundles) node.bundles.push_back(bundle);
  }
  return graph;
}

void add_paths_from(const SwitchGraph& graph, std::size_t origin, PlaneShape& shape) {
  std::vector<int> distance(graph.size(), -1);
  std::vector<double> paths(graph.size());
  std::vector<std::size_t> queue{origin};
  distance[origin] = 0;
  paths[origin] = 1;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::size_t here = queue[next];
    for (const Bundle& bundle : graph[here].bundles) {
      if (distance[bundle.to] < 0) {
        distance[bundle.to] = distance[here] + 1;
        queue.push_back(bundle.to);
      }
      if (distance[bundle.to] == distance[here] + 1) paths[bundle.to] += paths[here] * bundle.cables;
    }
    if (graph[here].host_ports.empty() || distance[here] + 2 < shape.diameter) continue;
    if (std::exchange(shape.diameter, distance[here] + 2) < distance[here] + 2)
      shape.fewest_paths = shape.most_paths = paths[here];
    shape.fewest_paths = std::min(shape.fewest_paths, paths[here]);
    shape.most_paths = std::max(shape.most_paths, paths[here]);
  }
}

// Finds the single switch and cable whose loss disconnects most host ports. These are the graph's articulation points
// and bridges, found with Tarjan's depth-first search and low points.
class Failures {
 public:
  Failures(const Inventory& inventory, const SwitchGraph& graph, PlaneShape& shape)
      : inventory_(inventory), graph_(graph), shape_(shape), visits_(graph.size()) {}

  void find() {
    for (std::size_t root = 0; root < graph_.size(); ++root) {
      if (visits_[root].seen) continue;
      ++shape_.parts;
      order_.clear();
      search_from(root);
      for (const std::size_t node : order_) cost_losses_at(node);
    }
  }

 private:
  using Span = std::pair<std::size_t, std::size_t>;  // of `order_`

  struct Visit {
    bool seen = false;
    std::size_t place = 0;  // the index in `order_`, which lists switches as the search reaches them
    std::size_t end = 0;    // the index after its subtree
    std::size_t low = 0;    // the lowest index that its subtree has another cable to
    std::size_t next_bundle = 0;
    std::vector<const Bundle*> children{};
  };

  void search_from(std::size_t root) {
    std::vector<std::size_t> path;
    const auto enter = [&](std::size_t node) {
      visits_[node] = {.seen = true, .place = order_.size(), .low = order_.size()};
      order_.push_back(node);
      path.push_back(node);
    };
    for (enter(root); !path.empty();) {
      Visit& here = visits_[path.back()];
      const std::size_t parent = path[std::max<std::size_t>(path.size(), 2) - 2];
      if (here.next_bundle == graph_[path.back()].bundles.size()) {
        here.end = order_.size();
        visits_[parent].low = std::min(visits_[parent].low, here.low);
        path.pop_back();
        continue;
      }
      const Bundle& bundle = graph_[path.back()].bundles[here.next_bundle++];
      if (!visits_[bundle.to].seen) {
        here.children.push_back(&bundle);
        enter(bundle.to);
      } else if (bundle.to != parent || bundle.cables > 1) {
        here.low = std::min(here.low, visits_[bundle.to].place);
      }
    }
  }

  // Returns the host ports outside the largest remaining component. The switches that are neither in `pieces` nor
  // `failed` form one more component.
  std::vector<PortId> stranded(const std::vector<Span>& pieces, std::size_t failed) const {
    std::vector<std::vector<PortId>> ports(pieces.size() + 1);
    std::vector<PortId> lost = failed < graph_.size() ? graph_[failed].host_ports : std::vector<PortId>();
    for (std::size_t place = 0, piece = 0; !pieces.empty() && place < order_.size(); ++place) {
      while (piece < pieces.size() && place >= pieces[piece].second) ++piece;
      auto& into = ports[piece < pieces.size() && place >= pieces[piece].first ? piece : pieces.size()];
      const auto& own = graph_[order_[place]].host_ports;
      if (order_[place] != failed) into.insert(into.end(), own.begin(), own.end());
    }
    ports.erase(std::ranges::max_element(ports, {}, std::ranges::size));
    for (const auto& piece : ports) lost.insert(lost.end(), piece.begin(), piece.end());
    return lost;
  }

  FailureCost cost_of(std::string part, std::vector<PortId> lost, double uplinks) const {
    std::sort(lost.begin(), lost.end());
    FailureCost cost{std::move(part), 0, 0, {uplinks}};
    std::set<DeviceId> hosts;
    for (const PortId port : lost) {
      const DeviceId host = inventory_[port].device;
      const auto is_alive = [&](const std::string& member) {
        const auto other = inventory_.find_port(host, member);
        return other && !std::binary_search(lost.begin(), lost.end(), *other);
      };
      const auto bond_survives = [&](const auto& bond) {
        return std::ranges::count(bond.second, inventory_[port].name) > 0 && std::ranges::any_of(bond.second, is_alive);
      };
      if (std::ranges::any_of(inventory_[host].bonds, bond_survives)) continue;
      ++cost.host_ports;
      hosts.insert(host);
    }
    cost.hosts = hosts.size();
    return cost;
  }

  static void keep_worse(std::optional<FailureCost>& worst, FailureCost cost) {
    if (!worst || std::tie(cost.host_ports, cost.uplinks) > std::tie(worst->host_ports, worst->uplinks))
      worst = std::move(cost);
  }

  void cost_losses_at(std::size_t index) {
    const SwitchNode& node = graph_[index];
    const Visit& here = visits_[index];
    const std::string& name = inventory_[node.device].name;
    std::vector<Span> pieces;
    for (const Bundle* child : here.children) {
      const Visit& below = visits_[child->to];
      if (below.low >= here.place) pieces.emplace_back(below.place, below.end);
      if (below.low > here.place)
        keep_worse(shape_.worst_cable,
                   cost_of(inventory_.describe(child->first), stranded({{below.place, below.end}}, graph_.size()), 1));
    }
    double share = 0;
    for (const Bundle& bundle : node.bundles) {
      const SwitchNode& lower = graph_[bundle.to];
      if (inventory_[lower.device].role >= inventory_[node.device].role) continue;
      share = std::max(share, static_cast<double>(bundle.cables) / lower.uplinks);
      if (!shape_.worst_cable ||
          (shape_.worst_cable->host_ports == 0 && 1.0 / lower.uplinks > shape_.worst_cable->uplinks.value))
        shape_.worst_cable = cost_of(inventory_.describe(bundle.first), {}, 1.0 / lower.uplinks);
    }
    for (const PortId port : node.host_ports) {
      if (shape_.worst_cable && shape_.worst_cable->host_ports > 0) break;
      keep_worse(shape_.worst_cable, cost_of(inventory_.describe(cable_of(port)), {port}, 0));
    }
    keep_worse(shape_.worst_switch, cost_of(name, stranded(pieces, index), share));
    if (share > 0) keep_worse(shape_.worst_for_uplinks, cost_of(name, {}, share));
  }

  const Inventory& inventory_;
  const SwitchGraph& graph_;
  PlaneShape& shape_;
  std::vector<Visit> visits_;
  std::vector<std::size_t> order_;
};

}  // namespace

PlaneShape shape_of(const Inventory& inventory, PlaneId plane) {
  const SwitchGraph graph = switch_graph(inventory, plane);
  PlaneShape shape;
  for (const SwitchNode& node : graph) {
    if (node.up > 0 && node.down > 0)
      shape.oversubscription = std::max(shape.oversubscription.value_or(0), node.down / node.up);
  }
  // Switches with the same neighbours have the same paths, so only one of them is searched.
  std::set<std::vector<std::pair<std::size_t, int>>> kinds;
  for (std::size_t i = 0; i < graph.size(); ++i) {
    std::vector<std::pair<std::size_t, int>> kind;
    for (const Bundle& bundle : graph[i].bundles) kind.emplace_back(bundle.to, bundle.cables);
    if (!graph[i].host_ports.empty() && kinds.insert(std::move(kind)).second) add_paths_from(graph, i, shape);
  }
  Failures(inventory, graph, shape).find();
  return shape;
}

}  // namespace starctl
