#include "devices/switches/api_settings.h"

#include "core/escape.h"
#include "devices/parsing/value_text.h"
#include "devices/switches/confirmed_commit.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

constexpr std::string_view kOwnPeerMark = "starctl ";
constexpr Speed kSlowestWithMandatoryFec{200'000};

// Somebody's BGP peer or static route may be reached through the address that the setting added.
void add_next_hops_through(const Setting& made, const ConfigurationCopy& copy, std::vector<std::string>& dependents) {
  const auto address = port_in(made, "address") ? parse_interface_address(made.to.value_or("")) : std::nullopt;
  if (!address) return;
  for (const auto& [hop, description] : copy.next_hops()) {
    if (address->contains(hop)) dependents.push_back(description);
  }
}

PresentValue present_value_in(const ConfigurationCopy& copy, const RollbackState& state, const Setting& made) {
  if (copy.holds(made.command)) {
    PresentValue present{made.to, false, copy.dependents_of(made)};
    add_next_hops_through(made, copy, present.dependents);
    return present;
  }
  const Setting* planned = state.now.find(made.name);
  // An upgrade may have rewritten the setting in a syntax that the stored commands do not reach.
  const bool is_rewritten = planned != nullptr && planned->matches && planned->from == made.to;
  if (copy.holds(made.undo) && !is_rewritten) return {made.from};
  return {planned != nullptr && planned->from ? planned->from : "(changed)", true};
}

}  // namespace

std::vector<ManagedPort> switch_ports(const Snapshot& snapshot) {
  auto ports = managed_ports(snapshot);
  for (ManagedPort& port : ports) port.now.is_virtual = snapshot.facts().switch_hardware.or_empty().is_virtual;
  return ports;
}

// Behind a host name or a NAT, no interface has the address. The management port is then assumed, if it has one. Should
// that be wrong and a change cut starctl off, the switch reverts it.
std::optional<std::set<std::string>> api_access(const Snapshot& snapshot) {
  const std::string_view management = switch_os(snapshot.device().os).management_port;
  const auto host = parse_ip_address(snapshot.answer(kApiHostItem));
  std::set<std::string> addressed;
  for (const LinkPort& port : port_table_of(snapshot.facts())->ports) {
    const auto addresses = all_addresses(port);
    const bool is_management = port.name.starts_with(management);
    if (is_management && !addresses.empty()) addressed.insert(port.name);
    const bool has_host = std::ranges::any_of(addresses, [&](const auto& each) { return each.ip == host; });
    if (!has_host || port.name == "lo") continue;
    // A loopback or a VLAN may be reached through any port.
    const bool is_one_port = is_management || starts_with_any(port.name, {"swp", "Ethernet"});
    return is_one_port ? std::optional(std::set{port.name}) : std::nullopt;
  }
  return addressed.empty() ? std::nullopt : std::optional(addressed);
}

void use_configured_link(const Snapshot& snapshot, const ManagedPort& port, std::optional<Speed> speed,
                         std::optional<Fec> fec, PortSettings& wants) {
  if (port.now.state == LinkState::up && port.now.fec) return;
  const auto planned_speed = snapshot.inventory().planned_speed(cable_of(port.id));
  const auto planned_fec = snapshot.inventory().plane_of(port.id).fec;
  const bool will_be_up = wants.state.has_value();
  if (wants.speed && port.now.state != LinkState::up) {
    wants.speed->from = speed ? to_string(*speed) : "auto";
    wants.speed->matches = speed ? speed == planned_speed : !will_be_up;
  }
  if (!wants.fec) return;
  const bool is_automatic = planned_fec == Fec::rs && planned_speed >= kSlowestWithMandatoryFec;
  wants.fec->from = fec ? name_of(*fec) : "auto";
  wants.fec->matches = fec ? fec == planned_fec : is_automatic || !will_be_up;
}

PortSettings api_port_settings(const Snapshot& snapshot, const ManagedPort& port, const std::string& description) {
  PortSettings wants = port_settings_of(snapshot, port, description);
  if (!wants.description) return wants;
  std::string text(trim(wants.description->to.value_or("")));
  const auto is_unsafe = [](char letter) { return letter < ' ' || letter > '~' || contains("'\"\\?", {&letter, 1}); };
  std::ranges::replace_if(text, is_unsafe, '_');
  wants.description->to = text;
  wants.description->matches = wants.description->matches || description == text;
  return wants;
}

bool is_unnumbered(const Snapshot& snapshot, const ManagedPort& port) {
  const Inventory& inventory = snapshot.inventory();
  return inventory.has_planned_session(cable_of(port.id)) &&
         !(inventory[port.id].address && inventory[peer_of(port.id)].address);
}

bool is_routed(const Snapshot& snapshot, const ManagedPort& port) {
  return snapshot.inventory()[port.id].address || is_unnumbered(snapshot, port);
}

std::optional<Breakout> parse_breakout(std::string_view mode) {
  const auto cross = mode.find('x');
  const auto legs = parse_number<unsigned>(mode.substr(0, cross)).value_or(0);
  if (cross == std::string_view::npos || (legs != 1 && legs != 2 && legs != 4 && legs != 8)) return std::nullopt;
  if (cross + 1 == mode.size()) return Breakout{legs};
  const auto speed = parse_speed(mode.substr(cross + 1));
  return speed ? std::optional(Breakout{legs, *speed}) : std::nullopt;
}

std::optional<Ipv4> router_id_of(const Snapshot& snapshot) {
  if (snapshot.device().loopback) return snapshot.device().loopback;
  for (const PortId port : snapshot.inventory().ports_of(snapshot.id)) {
    const auto& address = snapshot.inventory()[port].address;
    if (address && !address->ip.is_ipv6()) return address->ip.as_ipv4();
  }
  return std::nullopt;
}

void add_networks(const Snapshot& snapshot, const std::function<void(const InterfaceAddress&, Setting&)>& write,
                  std::vector<Setting>& settings) {
  const auto announce = [&](const char* name, const InterfaceAddress& network) {
    Setting setting{.name = name, .to = to_string(network), .step = SettingStep::routing};
    write(network, setting);
    if (setting.matches) setting.from = setting.to;
    return setting;
  };
  std::set<InterfaceAddress> networks;
  for (const ManagedPort& port : managed_ports(snapshot)) {
    const auto& address = snapshot.inventory()[port.id].address;
    if (address && !snapshot.inventory().is_uplink(cable_of(port.id)) && networks.insert(network_of(*address)).second)
      add_to_port(port, announce("bgp_network", network_of(*address)), settings);
  }
  if (const auto loopback = snapshot.device().loopback)
    settings.push_back(announce("loopback.bgp_network", InterfaceAddress{*loopback}));
}

Setting peer_setting(const PlannedPeer& peer, const std::optional<std::string>& before) {
  const std::string wanted = peer.asn ? fmt::to_string(*peer.asn) : "external";
  const auto text = [&](const std::string& as) { return fmt::format("{} AS {}", peer.id(), as); };
  return {"bgp_peer", before ? std::optional(text(*before)) : std::nullopt, text(wanted),
          before == wanted || before == "external" || (before && !peer.asn), SettingStep::routing};
}

std::string peer_description(const PlannedPeer& peer) {
  return fmt::format("{}{}", kOwnPeerMark, percent_encode(printable(peer.name)));
}

bool is_stale_peer(const Snapshot& snapshot, std::string_view peer, std::string_view description) {
  const auto address = parse_ip_address(peer);
  if (!address || !description.starts_with(kOwnPeerMark)) return false;
  return std::ranges::none_of(snapshot.inventory().ports_of(snapshot.id), [&](PortId port) {
    const auto& far = snapshot.inventory()[peer_of(port)].address;
    return far && far->ip == address;
  });
}

std::size_t wanted_paths(const Snapshot& snapshot) {
  constexpr std::size_t kUsualPaths = 64;
  return planned_peers(snapshot).size() > kUsualPaths ? 2 * kUsualPaths : kUsualPaths;
}

PresentValueReader present_values_in(std::shared_ptr<ConfigurationCopy> copy) {
  return [copy = std::move(copy), tried = std::size_t{0}](const RollbackState& state,
                                                          const Setting& made) mutable -> std::optional<PresentValue> {
    if (!copy || made.keeper != Persistence::commit) return std::nullopt;
    for (; tried + 1 < state.undone.size(); ++tried) {
      if (state.undone[tried]->keeper == Persistence::commit) copy->undo(*state.undone[tried]);
    }
    return present_value_in(*copy, state, made);
  };
}

bool was_kept(const ConfigurationCopy& now, const std::vector<std::string>& commands) {
  const auto held = std::ranges::count_if(commands, [&](const auto& command) { return now.holds(command); });
  return 2 * static_cast<std::size_t>(held) > commands.size();
}

void add_bgp_instance(const Snapshot& snapshot, std::vector<Setting> bgp, std::vector<Setting>& settings) {
  const std::string obstacle = bgp.front().obstacle.empty() ? bgp_obstacle(snapshot) : bgp.front().obstacle;
  for (Setting& setting : bgp) {
    if (!obstacle.empty()) setting.obstacle = obstacle;
    settings.push_back(std::move(setting));
  }
}

}  // namespace starctl::configure
