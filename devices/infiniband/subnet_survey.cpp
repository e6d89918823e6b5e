#include "devices/infiniband/subnet_survey.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "devices/parsing/value_text.h"
#include "devices/switches/switch_os.h"

namespace starctl {
namespace {

bool is_factory_description(std::string_view description) {
  return matches_any_wildcard(
      description, {"*Mellanox Technologies*", "*ConnectX*", "QLogic*", "Intel*Switch*", "TS-i12k*", "Infiniscale*",
                    "SwitchX*", "SwitchIB*", "Quantum*", "*NVIDIA*Switch*"});
}

struct NodeNaming {
  std::string name{};
  std::string chassis{};
  std::string part{};  // an adapter's own name, or a chip's place in its director
};

// Parses node descriptions such as "gpu01 mlx5_0", "MF0;leaf01:MQM8700/U1" and a director's
// "MF0;spine01:MCS8500/L16/U2".
NodeNaming naming_of(const SubnetNode& node, const NodeNames& node_names) {
  const bool is_mapped = node_names.contains(node.guid);
  const std::string& text = is_mapped ? node_names.at(node.guid) : node.description;
  if (text.empty() || (!is_mapped && is_factory_description(text))) return {};
  if (!node.is_switch) {
    const std::string host = text.substr(0, text.find(' '));
    return is_factory_hostname(host) ? NodeNaming{} : NodeNaming{host, "", std::string(trim(text_after(text, " ")))};
  }
  if (!matches_wildcard(text, "MF0;*:*/*")) return {text};
  const std::string name(text_between(text, ";", ":"));
  const std::string place(text_after(text_after(text, ":"), "/"));
  if (matches_wildcard(name, "switch-??????")) return {};
  return contains(place, "/") ? NodeNaming{fmt::format("{}/{}", name, place), name, place} : NodeNaming{name};
}

SeenPort switch_port(const SubnetNode& node, const NodeNaming& naming, int number) {
  SeenPort port{.name = fmt::to_string(number)};
  const bool has_twin_cages = node.has_twin_cages() && node.has_known_faceplate();
  port.is_labelled = has_twin_cages || !naming.part.empty();
  if (!naming.part.empty()) {
    port.aliases = {fmt::format("{}/{}", naming.part, number)};
  } else if (has_twin_cages) {
    const std::string label = twin_cage_label(number);
    port.aliases = {label, "1/" + label, "sw" + replace_all(label, "/", "p")};
  } else {
    port.aliases = {fmt::format("1/{}", number), fmt::format("p{}", number)};
  }
  return port;
}

SeenPort adapter_port(const std::string& adapter, int number) {
  if (adapter.empty()) return {.name = fmt::to_string(number)};
  return {.name = number == 1 ? adapter : fmt::format("{}/{}", adapter, number),
          .aliases = {fmt::format("{}/{}", adapter, number), fmt::format("{}:{}", adapter, number)}};
}

// The subnet scan has the link state and its errors. The host has the FEC and the optical power.
const LinkPort* merged_port(const LinkPort& in_band, const LinkPort& own, FabricView& view) {
  LinkPort& both = view.merged.emplace_back(own);
  both.state = in_band.state;
  both.speed = in_band.speed;
  both.lanes = in_band.lanes;
  both.mtu = in_band.mtu;
  both.is_in_band = true;
  if (!both.interval) both.interval = in_band.interval;
  for (const auto& [which, counter] : in_band.counters) both.counters[which] = counter;
  return &both;
}

struct SubnetSurveyor {
  const NodeNames& node_names;
  FabricView& view;
  const std::map<Guid, KnownAdapter>& adapters;
  const ScannedSubnet* scan;
  std::map<std::string, int> name_counts{};  // a name that several nodes share is not used
  std::set<Guid> aggregators{};
  std::map<std::pair<Guid, int>, SeenPortId> ports{};

  std::size_t add(const Subnet& subnet) {
    for (const auto& [guid, node] : subnet.nodes) {
      ++name_counts[key_of(node)];
      if (!node.is_switch && contains(node.description, "Aggregation Node")) aggregators.insert(guid);
    }
    for (const auto& [guid, node] : subnet.nodes) {
      if (!aggregators.contains(guid)) add_node(node);
    }
    for (const auto& [place, id] : ports) {
      const auto peer = subnet.nodes.at(place.first).ports.at(place.second).peer;
      if (!peer || !ports.contains(*peer)) continue;
      // If a cable is moved during the scan, two ports can name the same neighbour.
      const bool is_mutual = subnet.nodes.at(peer->first).ports.at(peer->second).peer == place;
      if (is_mutual) view.survey.link(id, ports.at(*peer));
      view.survey[id].is_disputed = !is_mutual;
    }
    return aggregators.size();
  }

  std::string key_of(const SubnetNode& node) const {
    const NodeNaming naming = naming_of(node, node_names);
    return lowercase(fmt::format("{} {} {}", naming.name, naming.part,
                                 node.is_switch || node.ports.empty() ? 0 : node.ports.begin()->first));
  }

  void add_node(const SubnetNode& node) {
    NodeNaming naming = name_counts.at(key_of(node)) > 1 ? NodeNaming{} : naming_of(node, node_names);
    const KnownAdapter* known = adapters.contains(node.guid) ? &adapters.at(node.guid) : nullptr;
    if (known != nullptr) naming.part = known->port->name;
    const SeenNodeId id = view.survey.add(
        SeenNode{.name = naming.name,
                 .chassis = naming.chassis,
                 .description = node.description,
                 .guids = {node.guid},
                 .is_switch = node.is_switch,
                 .os = node.is_switch ? Os::infiniband : Os::linux,
                 .sight = node.is_listed ? Sight::linked_ports : Sight::heard_of,
                 .device = known != nullptr ? std::optional(known->host) : std::nullopt,
                 .has_twin_cages = node.has_twin_cages() && node.has_known_faceplate() && naming.part.empty()});
    for (const auto& [number, port] : node.ports) {
      if (number == 0 || (port.peer && aggregators.contains(port.peer->first))) continue;
      SeenPort seen = node.is_switch ? switch_port(node, naming, number) : adapter_port(naming.part, number);
      const bool is_known = known != nullptr && number == 1;
      seen.node = id;
      seen.up = port.link.state == LinkState::up || port.link.state == LinkState::initialising;
      seen.speed = port.link.speed;
      seen.is_narrow = port.link.lanes == 1;
      if (is_known) seen.planned = known->planned;
      const SeenPortId added =
          view.add(std::move(seen), is_known ? merged_port(port.link, *known->port, view) : &port.link);
      ports[{node.guid, number}] = added;
      if (scan != nullptr) view.in_band[added] = {scan, &node, &port};
    }
  }
};

}  // namespace

bool is_factory_hostname(std::string_view name) {
  const std::string first = lowercase(name.substr(0, name.find('.')));
  return first.empty() || first == "localhost" || first == "ubuntu" || first == "debian" || first == "(none)" ||
         std::ranges::any_of(kOsTraits,
                             [&](const OsTraits& each) { return switch_os(each.os).factory_hostname == first; });
}

std::size_t add_subnet(const Subnet& subnet, const NodeNames& node_names, FabricView& view,
                       const std::map<Guid, KnownAdapter>& adapters, const ScannedSubnet* scan) {
  return SubnetSurveyor{node_names, view, adapters, scan}.add(subnet);
}

}  // namespace starctl
