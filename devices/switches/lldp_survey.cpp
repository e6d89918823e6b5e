#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "core/text.h"
#include "devices/infiniband/subnet_survey.h"
#include "devices/parsing/value_text.h"
#include "devices/switches/fabric_survey.h"
#include "devices/switches/port_values.h"
#include "devices/switches/switch_os.h"
#include "evidence/device_facts.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

std::optional<Os> os_described(std::string_view description) {
  for (const OsTraits& each : kOsTraits) {
    if (!each.lldp_word.empty() && contains(description, each.lldp_word)) return each.os;
  }
  // These are switches too, but starctl has no driver for them.
  if (contains_any(description, {"Cisco", "Juniper", "Comware", "Huawei", "OS10", "Onyx"})) return Os::none;
  return std::nullopt;
}

// If the port id is a MAC address or only a number, a description of one word is the better name.
std::string advertised_port(const Neighbour& neighbour) {
  const bool is_mac = !mac_in(neighbour.port).empty();
  const bool is_index = parse_number<int>(neighbour.port).has_value();
  const std::string& described = neighbour.port_description;
  if ((!is_mac && !is_index) || split_words(described).size() != 1) return is_mac ? "" : neighbour.port;
  return described.ends_with(".0") ? described.substr(0, described.size() - 2) : described;
}

// Each LLDP neighbour is a claim about the far end of a port. The far device is found by MAC address or by name, and
// then the far port. Two ports are linked if no firm claim contradicts it; otherwise they are marked as disputed.
class LldpSurveyor {
 public:
  LldpSurveyor(const Inventory& inventory, FabricView& view)
      : inventory_(inventory), view_(view), survey_(view.survey) {
    for (std::size_t i = 0; i < inventory.devices().size(); ++i) planned_names_.add(inventory.devices()[i].name, i);
  }

  void add_device(DeviceId device, const PortTable& table, const DeviceFacts& facts) {
    const SeenNodeId node = node_for(device);
    survey_.nodes[index_of(node)].sight = Sight::all_ports;
    if (!is_factory_hostname(table.hostname)) hostnames_.add(table.hostname, index_of(node));
    std::map<std::string_view, PortId> planned;
    for (const PortId port : inventory_.ports_of(device)) {
      if (const Interface* interface = inventory_[device].is_host() ? find_interface(inventory_, port, facts) : nullptr)
        planned.emplace(interface->name, port);
    }
    for (const LinkPort& port : table.ports) {
      if (port.guid) continue;
      SeenPort seen{.node = node,
                    .name = port.name,
                    .is_labelled = !port.alias.empty(),
                    .is_addressed = !all_addresses(port).empty(),
                    .speed = port.speed};
      if (seen.is_labelled) seen.aliases = {port.alias};
      if (port.state) seen.up = port.state == LinkState::up || port.state == LinkState::initialising;
      if (planned.contains(port.name)) seen.planned = planned.at(port.name);
      const bool is_down = seen.up == false;
      const SeenPortId id = view_.add(std::move(seen), &port);
      if (!port.mac.empty()) by_mac_[port.mac].push_back(id);
      if (is_down) continue;  // the neighbours of a port that is down are stale
      for (const Neighbour& neighbour : port.neighbours) claims_.push_back({id, &neighbour});
      if (facts.heard.contains(port.name) && facts.heard.at(port.name) && port.neighbours.empty())
        claims_.push_back({id, &*facts.heard.at(port.name)});
    }
  }

  void join_ports() {
    std::map<SeenNodeId, std::vector<Claim*>> about;
    for (Claim& claim : claims_) about[node_named(claim)].push_back(&claim);
    for (const auto& [node, claims] : about) find_far_ports(node, claims);
    std::map<SeenPortId, std::set<SeenPortId>> partners;
    for (const Claim& claim : claims_) {
      if (!claim.is_firm) continue;
      partners[claim.from].insert(claim.to);
      partners[claim.to].insert(claim.from);
    }
    for (const auto& [port, others] : partners) {
      const SeenPortId other = *others.begin();
      const bool agreed = others.size() == 1 && partners.at(other).size() == 1 && survey_[port].up != false &&
                          survey_[other].up != false;
      if (agreed) survey_.link(port, other);
      survey_[port].is_disputed = !agreed;
    }
    // A name that is not in the plan may only be a host's own name for itself, so it counts only without a firm link.
    std::ranges::stable_sort(claims_, [](const Claim& a, const Claim& b) {
      return !a.neighbour->system.empty() && b.neighbour->system.empty();
    });
    for (const Claim& claim : claims_) {
      const auto is_free = [&](SeenPortId port) { return !partners.contains(port) && !survey_[port].peer; };
      if (!claim.is_firm && is_free(claim.from) && is_free(claim.to)) survey_.link(claim.from, claim.to);
    }
  }

 private:
  struct Claim {
    SeenPortId from{};
    const Neighbour* neighbour = nullptr;
    SeenPortId to{};
    bool is_firm = false;  // the far port was read, or is a named port of a planned device
  };

  SeenNodeId node_for(DeviceId device) {
    const Device& planned = inventory_[device];
    if (!nodes_.contains(device))
      nodes_[device] = survey_.add(
          SeenNode{.name = planned.name, .is_switch = !planned.is_host(), .os = planned.os, .device = device});
    return nodes_.at(device);
  }

  std::optional<SeenNodeId> node_with_mac(const std::string& text) const {
    const auto ports = by_mac_.find(mac_in(text));
    if (ports == by_mac_.end()) return std::nullopt;
    const SeenNodeId node = survey_[ports->second.front()].node;
    const bool alone = std::ranges::all_of(ports->second, [&](SeenPortId port) { return survey_[port].node == node; });
    return alone ? std::optional(node) : std::nullopt;
  }

  SeenNodeId node_named(const Claim& claim) {
    const Neighbour& neighbour = *claim.neighbour;
    if (const auto node = node_with_mac(neighbour.port)) return *node;
    const auto same_name = hostnames_.candidates(neighbour.system);
    if (same_name.size() == 1) return id_at<SeenNodeId>(same_name.front());
    if (const auto device = same_name.empty() ? planned_names_.find(neighbour.system) : std::nullopt)
      return node_for(id_at<DeviceId>(*device));
    if (const auto node = node_with_mac(neighbour.chassis)) return *node;
    const bool has_name = same_name.empty() && !is_factory_hostname(neighbour.system);
    const auto [unplanned, is_new] =
        unplanned_nodes_.try_emplace(has_name ? lowercase(neighbour.system) : fmt::format("{} ", index_of(claim.from)));
    const auto os = os_described(neighbour.description);
    if (is_new)
      unplanned->second =
          survey_.add(SeenNode{.name = has_name ? neighbour.system : "", .description = neighbour.chassis, .os = os});
    if (os || survey_[survey_[claim.from].node].is_switch == false)
      survey_.nodes[index_of(unplanned->second)].is_switch = true;
    return unplanned->second;
  }

  // SONiC advertises a port's alias, and lldpd by default its MAC address.
  void find_far_ports(SeenNodeId node, const std::vector<Claim*>& claims) {
    const auto own = survey_[node].ports;
    const auto device = survey_[node].device;
    std::vector<PortSpellings> spellings;
    std::vector<std::string_view> ids;
    std::vector<std::string_view> descriptions;
    spellings.reserve(own.size());
    for (const SeenPortId port : own) spellings.push_back({survey_[port].name, survey_[port].aliases});
    for (const Claim* claim : claims) {
      ids.emplace_back(claim->neighbour->port);
      descriptions.emplace_back(claim->neighbour->port_description);
    }
    const auto by_id = match_ports(ids, spellings, FirstBy::alias);
    const auto by_description = match_ports(descriptions, spellings);
    std::map<std::string, SeenPortId> made;
    for (std::size_t i = 0; i < claims.size(); ++i) {
      Claim& claim = *claims[i];
      const auto by_mac = by_mac_.find(mac_in(claim.neighbour->port));
      const auto match = by_id[i] ? by_id[i] : by_description[i];
      claim.is_firm = true;
      if (match) {
        claim.to = own[*match];
      } else if (by_mac != by_mac_.end() && by_mac->second.size() == 1) {
        claim.to = by_mac->second.front();
      } else {
        const bool has_unknown_aliases = device && switch_os(inventory_[*device].os).advertises_aliases;
        const std::string name = own.empty() && !has_unknown_aliases ? advertised_port(*claim.neighbour) : "";
        if (name.empty() || !made.contains(name)) made[name] = view_.add({.node = node, .name = name}, nullptr);
        claim.to = made.at(name);
        claim.is_firm = device && !name.empty();
      }
    }
  }

  const Inventory& inventory_;
  FabricView& view_;
  Survey& survey_;
  NameIndex planned_names_;
  NameIndex hostnames_;
  std::map<DeviceId, SeenNodeId> nodes_;
  std::map<std::string, SeenNodeId> unplanned_nodes_;
  std::unordered_map<std::string, std::vector<SeenPortId>> by_mac_;
  std::vector<Claim> claims_;
};

}  // namespace

void add_ethernet(const Inventory& inventory, const ClusterFacts& facts, ReadKind read_kind, FabricView& view) {
  LldpSurveyor surveyor(inventory, view);
  for (std::size_t i = 0; i < facts.devices.size(); ++i) {
    const auto& readings = facts.devices[i].readings;
    if (readings.contains(read_kind) && readings.at(read_kind))
      surveyor.add_device(id_at<DeviceId>(i), *readings.at(read_kind), facts.devices[i]);
  }
  surveyor.join_ports();
}

}  // namespace starctl
