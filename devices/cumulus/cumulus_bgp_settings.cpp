#include "devices/cumulus/cumulus_configuration.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

NvuePath in_default_bgp(const NvuePath& rest = {}) {
  NvuePath path = {"vrf", "default", "router", "bgp"};
  path.insert(path.end(), rest.begin(), rest.end());
  return path;
}

std::string nvue_family(Family family) { return fmt::format("{}-unicast", name_of(family)); }

// A VRF's own value comes before the global one, unless it is `auto`.
std::optional<std::string> bgp_value(const NvueSwitch& own, const char* key) {
  for (const NvuePath& path : {in_default_bgp({key}), NvuePath{"router", "bgp", key}}) {
    if (auto value = own.tree.text_at(path); value && !equals_any(*value, {"auto", "none"})) return value;
  }
  return std::nullopt;
}

Setting nvue_instance(const NvueSwitch& own) {
  const Asn asn = own.snapshot.device().asn.value_or(0);
  const auto before = bgp_value(own, "autonomous-system");
  const bool runs = own.is_on({"router", "bgp"}) && own.is_on(in_default_bgp());
  Setting setting{"bgp.asn", before, fmt::to_string(asn), runs && before == fmt::to_string(asn), SettingStep::routing};
  auto patch = nvue_patch(in_default_bgp({own.enable()}), own.on());
  patch["router"]["bgp"] = {{own.enable(), own.on()}, {"autonomous-system", asn}};
  const auto present_id = bgp_value(own, "router-id");
  const auto id = router_id_of(own.snapshot);
  if (present_id || id) patch["router"]["bgp"]["router-id"] = present_id.value_or(to_string(id.value_or(Ipv4{})));
  if (!present_id && !id) setting.obstacle = kNoRouterId;
  if (before && before != setting.to)
    setting.obstacle = fmt::format("it runs AS {}, and changing that would drop its sessions", *before);
  return own.tree.write(setting, patch, {{"router", "bgp"}, in_default_bgp()});
}

Setting nvue_switch_setting(const NvueSwitch& own, std::string name, const NvuePath& path) {
  const bool is_on = own.tree.text_at(path) == own.on();
  return own.tree.write({std::move(name), is_on ? "on" : "off", "on", is_on, SettingStep::routing},
                        nvue_patch(path, own.on()));
}

void add_nvue_families(const NvueSwitch& own, std::vector<Setting>& settings) {
  constexpr std::size_t kDefaultPaths = 64;
  auto families = routed_families(own.snapshot);
  if (own.snapshot.device().loopback) families.insert(Family::ipv4);
  const std::size_t peers = planned_peers(own.snapshot).size();
  const std::size_t wanted = wanted_paths(own.snapshot);
  for (const Family family : families) {
    const std::string name = fmt::format("bgp.{}", name_of(family));
    settings.push_back(
        nvue_switch_setting(own, name, in_default_bgp({"address-family", nvue_family(family), own.enable()})));
    const NvuePath path = in_default_bgp({"address-family", nvue_family(family), "multipaths", "ebgp"});
    const std::size_t limit = parse_number<std::size_t>(own.tree.text_at(path).value_or("")).value_or(kDefaultPaths);
    if (limit < std::min(peers, wanted))
      settings.push_back(own.tree.write(
          {name + ".maximum_paths", fmt::to_string(limit), fmt::to_string(wanted), false, SettingStep::routing},
          nvue_patch(path, wanted)));
  }
}

void add_nvue_neighbour(const NvueSwitch& own, const PlannedPeer& peer, std::vector<Setting>& settings) {
  const NvuePath path = in_default_bgp({"neighbor", peer.id()});
  const auto group = own.tree.text_at(in_default_bgp({"neighbor", peer.id(), "peer-group"}));
  auto before = own.tree.text_at(in_default_bgp({"neighbor", peer.id(), "remote-as"}));
  if (group && (!before || before == "auto"))
    before = own.tree.text_at(in_default_bgp({"peer-group", *group, "remote-as"}));
  Setting setting = peer_setting(peer, before);
  nlohmann::json neighbour = {{"type", peer.address ? "numbered" : "unnumbered"}, {"remote-as", "external"}};
  if (peer.asn) neighbour["remote-as"] = *peer.asn;
  if (!own.tree.has(path)) neighbour["description"] = peer_description(peer);
  // A neighbour has IPv4 unicast unless it is switched off, and the other families only if they are switched on.
  for (const Family family : peer.families) {
    const auto now =
        own.tree.text_at(in_default_bgp({"neighbor", peer.id(), "address-family", nvue_family(family), own.enable()}));
    if (family == Family::ipv4 ? !now : group.has_value() && !now) continue;
    neighbour["address-family"][nvue_family(family)][own.enable()] = own.on();
    setting.matches = setting.matches && now == own.on();
  }
  if (peer.address && own.tree.has(in_default_bgp({"neighbor", peer.port.now.name}))) setting.matches = true;
  add_to_port(peer.port, own.tree.write(setting, nvue_patch(path, neighbour), {path}), settings);
}

void add_stale_nvue_neighbours(const NvueSwitch& own, std::vector<Setting>& settings) {
  for (const auto& peer : own.tree.keys_at(in_default_bgp({"neighbor"}))) {
    const auto text_of_peer = [&](const char* key) {
      return own.tree.text_at(in_default_bgp({"neighbor", peer, key})).value_or("");
    };
    // NVUE does not show a password, so an undo could not restore it.
    if (is_stale_peer(own.snapshot, peer, text_of_peer("description")) && text_of_peer("password").empty())
      settings.push_back(own.tree.write(
          {"bgp.peer." + peer, "AS " + text_of_peer("remote-as"), std::nullopt, false, SettingStep::routing},
          nvue_patch(in_default_bgp({"neighbor", peer}), nullptr)));
  }
}

// NVUE's default is a random seed. A new seed restarts switchd, which resets every port, so only a clash is corrected.
void add_nvue_seed(const NvueSwitch& own, std::vector<Setting>& settings) {
  const NvuePath path = {"system", "forwarding", "hash-seed"};
  const auto before = own.tree.text_at(path);
  if (before && shares_hash_seed(own.snapshot))
    settings.push_back(
        own.tree.write({"ecmp.hash_seed", before, "random", false, SettingStep::routing}, nvue_patch(path, nullptr)));
}

}  // namespace

void add_nvue_bgp(const NvueSwitch& own, std::vector<Setting>& settings) {
  std::vector<Setting> bgp = {nvue_instance(own)};
  add_nvue_families(own, bgp);
  bgp.push_back(
      nvue_switch_setting(own, "bgp.multipath", in_default_bgp({"path-selection", "multipath", "aspath-ignore"})));
  add_stale_nvue_neighbours(own, bgp);
  for (const PlannedPeer& peer : planned_peers(own.snapshot)) {
    if (!peer.port.now.name.empty()) add_nvue_neighbour(own, peer, bgp);
  }
  const auto announce = [&](const InterfaceAddress& network, Setting& setting) {
    const std::string family = nvue_family(family_of(network.ip));
    const NvuePath path = in_default_bgp({"address-family", family, "network", to_string(network)});
    setting.matches =
        own.tree.has(path) || own.is_on(in_default_bgp({"address-family", family, "redistribute", "connected"}));
    setting = own.tree.write(setting, nvue_patch(path, nlohmann::json::object()));
  };
  add_networks(own.snapshot, announce, bgp);
  add_bgp_instance(own.snapshot, std::move(bgp), settings);
  add_nvue_seed(own, settings);
}

}  // namespace starctl::configure
