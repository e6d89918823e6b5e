#include "devices/linux/frr_settings.h"

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl::embedded {
std::string_view wait_for_frr_script();
}  // namespace starctl::embedded

namespace starctl::configure {
namespace {

constexpr std::string_view kOwnDescription = " description starctl ";  // marks the neighbours that starctl added
constexpr const char* kShowConfig = "vtysh -c 'show running-config'";
constexpr const char* kRelax = "bgp bestpath as-path multipath-relax";  // allows ECMP over different AS paths

std::string unicast(Family family) { return fmt::format("address-family {} unicast", name_of(family)); }

std::string vtysh(const std::vector<std::string>& lines) {
  std::string command = "vtysh -c 'configure terminal'";
  for (const auto& line : lines) command += " -c " + shell_quote(line);
  return command;
}

std::string wait_for_frr(std::string_view query, std::string_view pattern) {
  return join({script_command(embedded::wait_for_frr_script()), shell_quote(query), shell_quote(pattern)}, " ");
}

std::string router_line(const Snapshot& snapshot) {
  return fmt::format("router bgp {}", snapshot.device().asn.value_or(0));
}

std::string in_instance(const Snapshot& snapshot, std::vector<std::string> lines) {
  lines.insert(lines.begin(), router_line(snapshot));
  return vtysh(lines);
}

// Runs the command only if the configuration contains the text, because vtysh fails to remove what does not exist.
std::string if_configured(const std::string& text, const std::string& command) {
  return fmt::format("{{ ! {} | grep -qF {} || {}; }}", kShowConfig, shell_quote(text), command);
}

Setting by_vtysh(const Snapshot& snapshot, Setting setting, std::vector<std::string> lines, std::string undo) {
  setting.step = SettingStep::routing;
  setting.keeper = Persistence::frr;
  setting.command = in_instance(snapshot, lines);
  setting.undo = std::move(undo);
  setting.frr_lines = std::move(lines);
  return setting;
}

// At boot, the script may run before FRR has loaded its own configuration.
Setting kept_by(Persistence keeper, Setting setting) {
  setting.keeper = keeper;
  if (keeper == Persistence::boot_script)
    setting.command = fmt::format("{} && {}", wait_for_frr("show running-config", "^router bgp"), setting.command);
  return setting;
}

Setting instance_setting(const Snapshot& snapshot, const BgpInstance& now) {
  std::vector<std::string> lines = {"no bgp ebgp-requires-policy"};
  if (const auto loopback = snapshot.device().loopback) lines.push_back("bgp router-id " + to_string(*loopback));
  return by_vtysh(snapshot,
                  {"bgp.asn", now.asn ? std::optional(fmt::to_string(*now.asn)) : std::nullopt,
                   fmt::to_string(snapshot.device().asn.value_or(0)), now.asn == snapshot.device().asn},
                  lines, if_configured(router_line(snapshot), vtysh({"no " + router_line(snapshot)})));
}

void add_multipath(const Snapshot& snapshot, const BgpInstance& now, std::vector<Setting>& settings) {
  const bool is_relaxed = now.after(kRelax).has_value();
  settings.push_back(by_vtysh(snapshot, {"bgp.multipath", is_relaxed ? "on" : "off", "on", is_relaxed}, {kRelax},
                              if_configured(kRelax, in_instance(snapshot, {fmt::format("no {}", kRelax)}))));
  // Without a limit, FRR uses the maximum number of paths that it was built with.
  for (const Family family : routed_families(snapshot)) {
    const auto limit = now.after("maximum-paths ", family);
    if (limit && parse_number<std::size_t>(*limit).value_or(SIZE_MAX) <
                     std::min<std::size_t>(planned_peers(snapshot).size(), 64))
      settings.push_back(by_vtysh(
          snapshot, {family == Family::ipv4 ? "bgp.maximum_paths" : "bgp.ipv6_maximum_paths", limit, "64"},
          {unicast(family), "maximum-paths 64"}, in_instance(snapshot, {unicast(family), "maximum-paths " + *limit})));
  }
}

std::string remote_as_line(const std::string& peer, const std::string& as) {
  return fmt::format("neighbor {}{} remote-as {}", peer, parse_ip_address(peer) ? "" : " interface", as);
}

Setting neighbour_setting(const Snapshot& snapshot, const BgpInstance& now, const PlannedPeer& peer) {
  const std::string neighbour = "neighbor " + peer.id();
  const std::string wanted = peer.asn ? fmt::to_string(*peer.asn) : "external";
  const auto before = now.remote_as(peer.id());
  const bool is_known_otherwise = !before && (now.after(neighbour + " peer-group ") ||
                                              now.after(fmt::format("neighbor {} interface", peer.port.now.name)));
  const auto text = [&](const std::string& as) { return fmt::format("{} AS {}", peer.id(), as); };
  std::vector<std::string> lines = {remote_as_line(peer.id(), wanted)};
  if (!before) {
    lines.push_back(fmt::format("{}{}{}", neighbour, kOwnDescription, percent_encode(printable(peer.name))));
    lines.push_back(neighbour + " timers connect 5");  // FRR's default is to try again after two minutes
  }
  return by_vtysh(snapshot,
                  {"bgp_peer", before ? std::optional(text(*before)) : std::nullopt, text(wanted),
                   is_known_otherwise || before == wanted || before == "external" || (before && !peer.asn)},
                  lines,
                  before ? in_instance(snapshot, {remote_as_line(peer.id(), *before)})
                         : if_configured(neighbour + " ", in_instance(snapshot, {"no " + neighbour})));
}

// A neighbour that is not active in any address family has no session, and `show bgp summary` does not list it.
Setting activation_setting(const Snapshot& snapshot, const BgpInstance& now, const std::string& peer, Family family) {
  const std::string line = fmt::format("neighbor {} activate", peer);
  const bool is_active = now.is_active(peer, family);
  return by_vtysh(
      snapshot, {fmt::format("bgp_{}", name_of(family)), is_active ? "on" : "off", "on", is_active},
      {unicast(family), line},
      if_configured(fmt::format("neighbor {} ", peer), in_instance(snapshot, {unicast(family), "no " + line})));
}

// Whether the plan still has this peer on any plane, even behind an isolated cable.
bool is_planned_peer(const Snapshot& snapshot, const std::string& address) {
  const auto ports = snapshot.inventory().ports_of(snapshot.id);
  return std::ranges::any_of(ports, [&](PortId port) {
    const auto& far = snapshot.inventory()[peer_of(port)].address;
    const Interface* own = find_interface(snapshot.inventory(), port, snapshot.facts());
    return far ? far->ip == parse_ip_address(address)
               : snapshot.inventory().has_planned_session(cable_of(port)) && own != nullptr && own->name == address;
  });
}

// Removes the neighbours that starctl added for a cable whose addresses have changed since.
void add_stale_neighbours(const Snapshot& snapshot, const BgpInstance& now, std::vector<Setting>& settings) {
  for (const auto& line : now.lines) {
    const std::string address(text_between(line, "neighbor ", kOwnDescription));
    const auto as = now.remote_as(address);
    if (!contains(line, kOwnDescription) || !as || is_planned_peer(snapshot, address)) continue;
    const std::string neighbour = "neighbor " + address;
    std::string undo = in_instance(snapshot, {remote_as_line(address, *as), line});
    for (const Family family : {Family::ipv4, Family::ipv6}) {
      if (now.after(neighbour + " activate", family))
        undo += " && " + in_instance(snapshot, {unicast(family), neighbour + " activate"});
    }
    Setting& setting = settings.emplace_back(by_vtysh(snapshot, {"bgp.peer." + address, "AS " + *as}, {}, undo));
    setting.command = if_configured(neighbour + " ", in_instance(snapshot, {"no " + neighbour}));
  }
}

}  // namespace

std::optional<std::string> BgpInstance::after(const std::string& start, Family family) const {
  const auto& section = family == Family::ipv4 ? lines : ipv6_lines;
  const auto found = std::ranges::find_if(section, [&](const auto& line) { return line.starts_with(start); });
  return found == section.end() ? std::nullopt : std::optional(found->substr(start.size()));
}

std::optional<std::string> BgpInstance::remote_as(const std::string& peer) const {
  for (const char* kind : {"", " interface", " interface v6only"}) {
    if (auto as = after(fmt::format("neighbor {}{} remote-as ", peer, kind))) return as;
  }
  return std::nullopt;
}

bool BgpInstance::is_active(const std::string& peer, Family family) const {
  std::vector names = {peer};
  for (const char* kind : {"", " interface", " interface v6only"}) {
    if (const auto group = after(fmt::format("neighbor {}{} peer-group ", peer, kind))) names.push_back(*group);
  }
  for (const auto& name : names) {
    if (after(fmt::format("no neighbor {} activate", name), family)) return false;
    if (after(fmt::format("neighbor {} activate", name), family)) return true;
  }
  return family == Family::ipv4 ? !after("no bgp default ipv4-unicast") : after("bgp default ipv6-unicast").has_value();
}

std::set<std::string> BgpInstance::neighbours() const {
  std::set<std::string> found;
  for (const auto& line : lines) {
    const auto words = split_words(line);
    // A peer group can have a `remote-as` too.
    const bool is_peer = words.size() > 2 && words[0] == "neighbor" &&
                         (parse_ipv4(words[1]) || contains(words[1], ":") || words[2] == "interface");
    if (is_peer) found.emplace(words[1]);
  }
  return found;
}

BgpInstance instance_in(const Snapshot& snapshot) {
  BgpInstance instance;
  bool is_inside = false;
  std::vector<std::string>* section = &instance.lines;
  const std::string config = snapshot.answer("frr config");
  for (const auto line : split_lines(config)) {
    const auto words = split_words(line);
    if (!line.starts_with(' ')) is_inside = words.size() == 3 && line.starts_with("router bgp ");
    if (!is_inside || words.empty()) continue;
    if (words[0] == "router") instance.asn = parse_number<Asn>(words.back());
    const bool is_family = contains(words[0], "address-family");
    if (is_family) section = words.size() == 1 || trim(line) == unicast(Family::ipv4) ? &instance.lines : nullptr;
    if (trim(line) == unicast(Family::ipv6)) section = &instance.ipv6_lines;
    if (section != nullptr) section->emplace_back(trim(line));
    if (!is_family && words[0] != "router" && words[0] != "!") instance.statements.emplace_back(trim(line));
  }
  return instance;
}

std::string frr_steps(const Snapshot& snapshot) {
  const auto needs_frr = [](const Setting& each) { return is_frr_setting(each) || each.name == "bgp.asn"; };
  if (!snapshot.device().asn && std::ranges::none_of(snapshot.applied, needs_frr)) return "";
  return R"(step 'frr config' try_root vtysh -c 'show running-config'
step 'frr daemons' try_root vtysh -c 'show daemons'
step 'frr daemons file' try_root grep ^bgpd= /etc/frr/daemons
)";
}

void add_neighbour(const Snapshot& snapshot, const BgpInstance& now, const PlannedPeer& peer, Persistence keeper,
                   std::vector<Setting>& settings) {
  add_to_port(peer.port, kept_by(keeper, neighbour_setting(snapshot, now, peer)), settings);
  // The site may reach the peer by its interface, although the link has addresses.
  const bool is_by_interface = now.after(fmt::format("neighbor {} interface", peer.port.now.name)).has_value();
  for (const Family family : peer.families) {
    Setting activation = activation_setting(snapshot, now, is_by_interface ? peer.port.now.name : peer.id(), family);
    // While SONiC's FRR starts, its configuration does not show yet that no family is active by default.
    if (keeper == Persistence::boot_script && !now.asn) activation.matches = false;
    add_to_port(peer.port, kept_by(keeper, std::move(activation)), settings);
  }
}

void add_announcements(const Snapshot& snapshot, Persistence keeper, std::vector<Setting>& settings) {
  const BgpInstance now = instance_in(snapshot);
  std::set<InterfaceAddress> networks;
  const auto announce = [&](InterfaceAddress network) {
    const std::string line = "network " + to_string(network);
    const Family family = family_of(network.ip);
    const bool matches = now.after(line, family) || now.after("redistribute connected", family);
    return kept_by(keeper, by_vtysh(snapshot,
                                    {"bgp_network", matches ? std::optional(to_string(network)) : std::nullopt,
                                     to_string(network), matches},
                                    {unicast(family), line},
                                    if_configured(line, in_instance(snapshot, {unicast(family), "no " + line}))));
  };
  for (const ManagedPort& port : managed_ports(snapshot)) {
    const auto& address = snapshot.inventory()[port.id].address;
    if (address && !snapshot.inventory().is_uplink(cable_of(port.id)) && networks.insert(network_of(*address)).second)
      add_to_port(port, announce(network_of(*address)), settings);
  }
  if (const auto loopback = snapshot.device().loopback; loopback && keeper == Persistence::frr)
    settings.emplace_back(announce({*loopback})).name = "loopback.bgp_network";
}

Setting daemon_setting(const Snapshot& snapshot) {
  const bool runs = contains(snapshot.answer("frr daemons"), "bgpd");
  const auto restart = [](const std::string& wanted) {
    return fmt::format("sed -i 's/^bgpd=.*/bgpd={}/' /etc/frr/daemons && systemctl restart frr", wanted);
  };
  const std::string listed = snapshot.answer("frr daemons file");
  const char* stop = contains(snapshot.answer("frr daemons"), "zebra") ? "true" : "systemctl stop frr";
  Setting setting{"bgp.daemon",
                  runs ? "running" : "stopped",
                  "running",
                  runs,
                  SettingStep::preparation,
                  fmt::format("{} && {}", restart("yes"), wait_for_frr("show daemons", "bgpd")),
                  contains(listed, "yes") ? stop : restart("no"),
                  Persistence::itself};
  if (listed.empty()) setting.obstacle = "FRR is not installed, or /etc/frr/daemons does not list bgpd";
  return setting;
}

void add_frr(const Snapshot& snapshot, const std::optional<Setting>& daemon, std::vector<Setting>& settings) {
  const BgpInstance now = instance_in(snapshot);
  std::vector<Setting> own;
  if (daemon) own.push_back(*daemon);
  std::string obstacle = bgp_obstacle(snapshot);
  if (daemon && !daemon->matches && obstacle.empty()) obstacle = daemon->obstacle;
  if (const auto config = output_of(snapshot.answers, "frr config"); !config && (!daemon || daemon->matches))
    obstacle = config.error().message;
  if (now.asn && now.asn != snapshot.device().asn)
    obstacle =
        fmt::format("it runs AS {}, and changing that would drop settings that starctl does not manage", *now.asn);
  own.push_back(instance_setting(snapshot, now));
  add_multipath(snapshot, now, own);
  add_stale_neighbours(snapshot, now, own);
  for (const PlannedPeer& peer : planned_peers(snapshot)) add_neighbour(snapshot, now, peer, Persistence::frr, own);
  add_announcements(snapshot, Persistence::frr, own);
  for (Setting& setting : own) {
    if (!obstacle.empty()) setting.obstacle = obstacle;
    settings.push_back(std::move(setting));
  }
}

std::vector<std::string> frr_save_commands(const std::vector<Setting>& settings) {
  if (!any_kept_by(settings, Persistence::frr)) return {};
  return {"vtysh -c 'write memory'"};
}

FilesByName frr_files(const Device& device, const std::vector<Setting>& settings) {
  if (!any_kept_by(settings, Persistence::frr)) return {};
  std::string text = fmt::format("router bgp {}\n", device.asn.value_or(0));
  std::map<std::string, std::string> families;
  for (const Setting& each : settings) {
    if (each.frr_lines.empty() || each.keeper != Persistence::frr) continue;
    const bool is_of_family = each.frr_lines.front().starts_with("address-family");
    for (std::size_t i = is_of_family ? 1 : 0; i < each.frr_lines.size(); ++i)
      (is_of_family ? families[each.frr_lines.front()] : text) +=
          fmt::format("{}{}\n", is_of_family ? "  " : " ", each.frr_lines[i]);
  }
  for (const auto& [heading, lines] : families) text += fmt::format(" {}\n{} exit-address-family\n", heading, lines);
  return {{"frr.conf", text + "exit\n"}};
}

}  // namespace starctl::configure
