#include "devices/eos/eos_configuration.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

constexpr const char* kEosPeerGroup = "STARCTL";                 // an unnumbered neighbour must be in a peer group
constexpr const char* kOverIpv6 = "ip routing ipv6 interfaces";  // IPv4 over ports that have only IPv6 addresses

std::string eos_family(Family family) { return fmt::format("address-family {}", name_of(family)); }
std::string eos_router(const EosSwitch& own) {
  return fmt::format("router bgp {}", own.snapshot.device().asn.value_or(0));
}

void add_eos_loopback(const EosSwitch& own, std::vector<Setting>& settings) {
  const auto loopback = own.snapshot.device().loopback;
  if (!loopback) return;
  const std::string mode = "interface Loopback0";
  const std::string address = to_string(InterfaceAddress{*loopback});
  const auto before = own.config[mode].after("ip address");
  Setting setting = eos_statement({"loopback.address", before, address, before == address, SettingStep::addresses},
                                  own.config, mode, "ip address", "ip address " + address);
  if (own.config.find(mode) == nullptr) setting.undo = fmt::format("no {}\n", mode);
  if (before && !own.snapshot.access) setting.obstacle = "it may carry starctl's own login";
  settings.push_back(std::move(setting));
}

Setting eos_instance(const EosSwitch& own) {
  const std::string wanted = fmt::to_string(own.snapshot.device().asn.value_or(0));
  const auto before = own.config.after("router bgp");
  const auto id = router_id_of(own.snapshot);
  Setting setting{"bgp.asn", before, wanted, before == wanted, SettingStep::routing};
  if (!id && !before) setting.obstacle = kNoRouterId;
  if (before && before != wanted)
    setting.obstacle = fmt::format("it runs AS {}, and changing that would drop its sessions", *before);
  setting = eos_setting(setting, "", {{eos_router(own), {{"router-id " + to_string(id.value_or(Ipv4{}))}}}},
                        {{"no " + eos_router(own)}});
  if (!id) setting.command = eos_router(own) + "\n";
  return setting;
}

// BGP uses a single path unless it is told otherwise.
void add_eos_multipath(const EosSwitch& own, std::vector<Setting>& settings) {
  const EosSection& bgp = own.config[eos_router(own)];
  const std::size_t limit = leading_count(bgp.after("maximum-paths").value_or("")).value_or(1);
  const std::size_t wanted = wanted_paths(own.snapshot);
  settings.push_back(
      eos_statement({"bgp.maximum_paths", fmt::to_string(limit), fmt::to_string(wanted),
                     limit >= std::min(wanted, planned_peers(own.snapshot).size()), SettingStep::routing},
                    own.config, eos_router(own), "maximum-paths", fmt::format("maximum-paths {}", wanted)));
  const std::string relax = "bgp bestpath as-path multipath-relax";
  if (bgp.find("no " + relax) != nullptr)
    settings.push_back(eos_setting({"bgp.multipath", "off", "on", false, SettingStep::routing}, eos_router(own),
                                   {{relax}}, {{"no " + relax}}));
}

// Whether the neighbour or peer group carries the family. IPv4 is on by default, for neighbours with an IPv4 address.
bool is_activated(const EosSection& bgp, const std::string& name, Family family) {
  const EosSection& mode = bgp[eos_family(family)];
  if (mode.find(fmt::format("neighbor {} activate", name)) != nullptr) return true;
  if (mode.find(fmt::format("no neighbor {} activate", name)) != nullptr) return false;
  const auto group = bgp.after(fmt::format("neighbor {} peer group", name)).value_or("");
  if (!group.empty() && mode.find(fmt::format("neighbor {} activate", group)) != nullptr) return true;
  return family == Family::ipv4 && parse_ipv4(name) && bgp.find("no bgp default ipv4-unicast") == nullptr;
}

Setting eos_peer_group(const EosSwitch& own, const std::set<Family>& families) {
  const EosSection& bgp = own.config[eos_router(own)];
  const std::string group = fmt::format("neighbor {}", kEosPeerGroup);
  const bool exists = bgp.find(group + " peer group") != nullptr;
  std::vector<EosSection> command = {{group + " peer group"}};
  std::vector<EosSection> undo;
  std::vector<std::string> before;
  std::vector<std::string> wanted;
  for (const Family family : families) {
    EosSection& mode = command.emplace_back(EosSection{eos_family(family), {{group + " activate"}}});
    if (family == Family::ipv4) mode.add(group + " next-hop address-family ipv6 originate");
    wanted.emplace_back(name_of(family));
    if (is_activated(bgp, kEosPeerGroup, family)) {
      before.emplace_back(name_of(family));
      continue;
    }
    EosSection& removal = undo.emplace_back(EosSection{mode.text, {{fmt::format("default {} activate", group)}}});
    if (family == Family::ipv4) removal.add(fmt::format("default {} next-hop address-family ipv6", group));
  }
  if (!exists) undo = {{"no " + group}};
  return eos_setting({"bgp.peer_group", exists ? std::optional(join(before, ", ")) : std::nullopt, join(wanted, ", "),
                      exists && before == wanted, SettingStep::routing},
                     eos_router(own), command, undo);
}

Setting eos_unnumbered_peer(const EosSwitch& own, const PlannedPeer& peer) {
  const std::string keyword = "neighbor interface " + peer.id();
  const auto line = own.config[eos_router(own)].after(keyword);
  const std::string as(text_after(line.value_or(""), "remote-as "));
  Setting setting =
      eos_statement(peer_setting(peer, line ? std::optional(as.empty() ? "external" : as) : std::nullopt), own.config,
                    eos_router(own), keyword,
                    fmt::format("{} peer-group {} remote-as {}", keyword, kEosPeerGroup, peer.asn.value_or(0)));
  if (!line) setting.undo = eos_setting({}, eos_router(own), {}, {{"no " + keyword}}).undo;
  if (own.config.find("service routing protocols model ribd") != nullptr)
    setting.obstacle = "it needs `service routing protocols model multi-agent`, and then a reboot";
  return setting;
}

Setting eos_numbered_peer(const EosSwitch& own, const PlannedPeer& peer) {
  const EosSection& bgp = own.config[eos_router(own)];
  const std::string neighbour = "neighbor " + peer.id();
  const auto own_as = bgp.after(neighbour + " remote-as");
  const auto group = bgp.after(neighbour + " peer group");
  Setting setting =
      peer_setting(peer, own_as || !group ? own_as : bgp.after(fmt::format("neighbor {} remote-as", *group)));
  std::vector<EosSection> command = {{fmt::format("{} remote-as {}", neighbour, peer.asn.value_or(0))}};
  std::vector<EosSection> undo = {
      {own_as ? fmt::format("{} remote-as {}", neighbour, *own_as) : fmt::format("default {} remote-as", neighbour)}};
  for (const Family family : peer.families) {
    const bool is_active = is_activated(bgp, peer.id(), family);
    if (is_active && family == Family::ipv4) continue;
    command.push_back({eos_family(family), {{neighbour + " activate"}}});
    if (is_active) continue;
    setting.matches = false;
    const std::string off = fmt::format("no {} activate", neighbour);
    undo.push_back(
        {eos_family(family), {{bgp[eos_family(family)].find(off) != nullptr ? off : "default" + off.substr(2)}}});
  }
  if (!bgp.after(neighbour)) {
    command.insert(command.begin() + 1, {fmt::format("{} description {}", neighbour, peer_description(peer))});
    undo = {{"no " + neighbour}};
  }
  if (bgp.after("neighbor interface " + peer.port.now.name)) setting.matches = true;
  return eos_setting(setting, eos_router(own), command, undo);
}

void add_eos_peers(const EosSwitch& own, std::vector<Setting>& settings) {
  const auto peers = planned_peers(own.snapshot);
  std::set<Family> group_families;
  for (const PlannedPeer& peer : peers) {
    const auto line = own.config[eos_router(own)].after("neighbor interface " + peer.id());
    if (!peer.address && (!line || contains(*line, kEosPeerGroup)))
      group_families.insert(peer.families.begin(), peer.families.end());
  }
  if (!group_families.empty()) settings.push_back(eos_peer_group(own, group_families));
  for (const PlannedPeer& peer : peers) {
    if (peer.port.now.name.empty()) continue;
    Setting setting = peer.address ? eos_numbered_peer(own, peer) : eos_unnumbered_peer(own, peer);
    if (!peer.asn) setting.obstacle = fmt::format("the inventory has no `asn` for {}", peer.name);
    add_to_port(peer.port, std::move(setting), settings);
  }
}

void add_stale_eos_peers(const EosSwitch& own, std::vector<Setting>& settings) {
  const EosSection& bgp = own.config[eos_router(own)];
  for (const EosSection* line : bgp.starting("neighbor")) {
    const std::string peer(text_between(line->text, "neighbor ", " description "));
    if (!is_stale_peer(own.snapshot, peer, text_after(line->text, " description "))) continue;
    const std::string neighbour = "neighbor " + peer;
    // The journal would have to store the password.
    if (bgp.after(neighbour + " password")) continue;
    std::vector<EosSection> undo;
    for (const EosSection* each : bgp.starting(neighbour)) undo.push_back(*each);
    for (const EosSection* family : bgp.starting("address-family")) {
      for (const EosSection* each : family->starting(neighbour)) undo.push_back({family->text, {*each}});
    }
    settings.push_back(eos_setting({"bgp.peer." + peer, "AS " + bgp.after(neighbour + " remote-as").value_or(""),
                                    std::nullopt, false, SettingStep::routing},
                                   eos_router(own), {{"no " + neighbour}}, undo));
  }
}

// Some chips have only three seeds, so each tier gets one. The seed reads as "CHIP NUMBER".
void add_eos_seed(const EosSwitch& own, std::vector<Setting>& settings) {
  const std::string& before = port_table_of(own.snapshot.facts())->hash_seed.or_empty();
  if (!shares_hash_seed(own.snapshot)) return;
  const Role role = own.snapshot.device().role;
  const int seed = role == Role::leaf ? 0 : role == Role::spine ? 1 : 2;
  const std::string chip = before.substr(0, before.find(' '));
  const std::string wanted = fmt::format("{} {}", chip, seed);
  // The running configuration does not show the default, which is 0.
  const auto lines_for = [&](const std::string& value, const std::string& instead_of) {
    return std::vector<EosSection>{
        {value.ends_with(" 0") ? "no ip load-sharing " + instead_of : "ip load-sharing " + value}};
  };
  if (before != wanted)
    settings.push_back(eos_setting({"ecmp.hash_seed", before, wanted, false, SettingStep::routing}, "",
                                   lines_for(wanted, before), lines_for(before, wanted)));
}

}  // namespace

// A new switch routes neither family.
void add_eos_forwarding(const EosSwitch& own, const std::vector<ManagedPort>& ports, std::vector<Setting>& settings) {
  const auto any_port = [&](auto test) {
    return std::ranges::any_of(ports, [&](const ManagedPort& port) { return test(own.snapshot, port); });
  };
  if (!own.snapshot.device().asn && !any_port(is_routed)) return;
  const bool has_unnumbered = any_port(is_unnumbered);
  if (has_unnumbered || routed_families(own.snapshot).contains(Family::ipv6)) {
    const bool is_on = own.config.find("ipv6 unicast-routing") != nullptr;
    settings.push_back(eos_setting({"ipv6.forwarding", is_on ? "on" : "off", "on", is_on, SettingStep::addresses}, "",
                                   {{"ipv6 unicast-routing"}}, {{"no ipv6 unicast-routing"}}));
  }
  const bool is_over_ipv6 = own.config.find(kOverIpv6) != nullptr;
  const bool is_on = is_over_ipv6 || own.config.find("ip routing") != nullptr;
  std::vector<EosSection> undo = {{"no ip routing"}};
  if (is_on) undo = {{fmt::format("no {}", kOverIpv6)}, {"ip routing"}};
  // An undo that leaves routing on breaks no address, so it has another name.
  settings.push_back(eos_setting({is_on && has_unnumbered ? "ip.over_ipv6" : "ip.forwarding",
                                  (has_unnumbered ? is_over_ipv6 : is_on) ? "on" : "off", "on",
                                  has_unnumbered ? is_over_ipv6 : is_on, SettingStep::addresses},
                                 "", {{has_unnumbered ? kOverIpv6 : "ip routing"}}, undo));
}

void add_eos_routing(const EosSwitch& own, std::vector<Setting>& settings) {
  add_eos_loopback(own, settings);
  if (!own.snapshot.device().asn) return;
  std::vector<Setting> bgp = {eos_instance(own)};
  add_eos_multipath(own, bgp);
  add_stale_eos_peers(own, bgp);
  add_eos_peers(own, bgp);
  const auto announce = [&](const InterfaceAddress& network, Setting& setting) {
    const EosSection& now = own.config[eos_router(own)];
    const std::string family = eos_family(family_of(network.ip));
    const std::string line = "network " + to_string(network);
    setting.matches =
        now[family].after(line) || now.after("redistribute connected") || now[family].after("redistribute connected");
    setting = eos_setting(setting, eos_router(own), {{family, {{line}}}}, {{family, {{"no " + line}}}});
  };
  add_networks(own.snapshot, announce, bgp);
  add_bgp_instance(own.snapshot, std::move(bgp), settings);
  add_eos_seed(own, settings);
}

}  // namespace starctl::configure
