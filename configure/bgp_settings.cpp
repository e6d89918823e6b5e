#include "configure/bgp_settings.h"

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl::configure {
namespace {

constexpr std::string_view kOwnDescription = " description starctl ";
constexpr const char* kUnicast = "address-family ipv4 unicast";
constexpr const char* kShowConfig = "vtysh -c 'show running-config'";
constexpr const char* kRelax = "bgp bestpath as-path multipath-relax";

std::string vtysh(const std::vector<std::string>& lines) {
  std::string command = "vtysh -c 'configure terminal'";
  for (const auto& line : lines) command += " -c " + shell_quote(line);
  return command;
}

std::string router_line(const Subject& subject) {
  return fmt::format("router bgp {}", subject.device().asn.value_or(0));
}

std::string in_instance(const Subject& subject, std::vector<std::string> lines) {
  lines.insert(lines.begin(), router_line(subject));
  return vtysh(lines);
}

// vtysh calls it an error to remove what is not there.
std::string if_configured(const std::string& text, const std::string& command) {
  return fmt::format("{{ ! {} | grep -qF {} || {}; }}", kShowConfig, shell_quote(text), command);
}

Setting by_vtysh(const Subject& subject, Setting setting, std::vector<std::string> lines, std::string undo) {
  setting.step = SettingStep::routing;
  setting.keeper = Keeper::frr;
  setting.command = in_instance(subject, lines);
  setting.undo = std::move(undo);
  setting.frr_lines = std::move(lines);
  return setting;
}

Setting daemon_setting(const Subject& subject) {
  const bool runs = contains(subject.answer("frr daemons"), "bgpd");
  const auto restart = [](const std::string& wanted) {
    return fmt::format("sed -i 's/^bgpd=.*/bgpd={}/' /etc/frr/daemons && systemctl restart frr", wanted);
  };
  const std::string listed = subject.answer("frr daemons file");
  const char* stop = contains(subject.answer("frr daemons"), "zebra") ? "true" : "systemctl stop frr";
  Setting setting{"bgp.daemon",
                  runs ? "running" : "stopped",
                  "running",
                  runs,
                  SettingStep::preparation,
                  fmt::format("{} && {}", restart("yes"), await_command("vtysh -c 'show daemons' | grep -q bgpd")),
                  contains(listed, "yes") ? stop : restart("no"),
                  Keeper::itself};
  if (listed.empty()) setting.obstacle = "FRR is not installed, or /etc/frr/daemons does not list bgpd";
  return setting;
}

Setting instance_setting(const Subject& subject, const BgpInstance& now) {
  std::vector<std::string> lines = {"no bgp ebgp-requires-policy"};
  if (const auto loopback = subject.device().loopback) lines.push_back("bgp router-id " + to_string(*loopback));
  return by_vtysh(subject,
                  {"bgp.asn", now.asn ? std::optional(fmt::to_string(*now.asn)) : std::nullopt,
                   fmt::to_string(subject.device().asn.value_or(0)), now.asn == subject.device().asn},
                  lines, if_configured(router_line(subject), vtysh({"no " + router_line(subject)})));
}

void add_multipath(const Subject& subject, const BgpInstance& now, std::vector<Setting>& settings) {
  const bool is_relaxed = now.after(kRelax).has_value();
  settings.push_back(by_vtysh(subject, {"bgp.multipath", is_relaxed ? "on" : "off", "on", is_relaxed}, {kRelax},
                              if_configured(kRelax, in_instance(subject, {fmt::format("no {}", kRelax)}))));
  // Without a limit, FRR takes as many paths as it was built for.
  const auto limit = now.after("maximum-paths ");
  if (limit &&
      parse_number<std::size_t>(*limit).value_or(SIZE_MAX) < std::min<std::size_t>(planned_peers(subject).size(), 64))
    settings.push_back(by_vtysh(subject, {"bgp.maximum_paths", limit, "64"}, {kUnicast, "maximum-paths 64"},
                                in_instance(subject, {kUnicast, "maximum-paths " + *limit})));
}

void add_neighbour(const Subject& subject, const BgpInstance& now, const PlannedPeer& peer,
                   std::vector<Setting>& settings) {
  const std::string neighbour = "neighbor " + to_string(peer.address);
  const std::string wanted = peer.asn ? fmt::to_string(*peer.asn) : "external";
  const auto before = now.after(neighbour + " remote-as ");
  const bool is_known_otherwise = (!before && now.after(neighbour + " peer-group ")) ||
                                  now.after(fmt::format("neighbor {} interface", peer.port.now.name));
  const auto text = [&](const std::string& as) { return fmt::format("{} AS {}", to_string(peer.address), as); };
  std::vector<std::string> lines = {fmt::format("{} remote-as {}", neighbour, wanted)};
  if (!before) lines.push_back(fmt::format("{}{}{}", neighbour, kOwnDescription, percent_encode(printable(peer.name))));
  add_on(peer.port,
         by_vtysh(subject,
                  {"bgp_peer", before ? std::optional(text(*before)) : std::nullopt, text(wanted),
                   is_known_otherwise || before == wanted || before == "external" || (before && !peer.asn)},
                  lines,
                  before ? in_instance(subject, {fmt::format("{} remote-as {}", neighbour, *before)})
                         : if_configured(neighbour + " ", in_instance(subject, {"no " + neighbour}))),
         settings);
}

// Whether the plan still has that peer, on any plane and isolated or not.
bool is_planned_peer(const Subject& subject, const std::string& address) {
  const auto ports = subject.inventory().ports_of(subject.id);
  return std::any_of(ports.begin(), ports.end(), [&](PortId port) {
    const auto& far = subject.inventory()[peer_of(port)].address;
    return far && far->ip == parse_ipv4(address);
  });
}

// Only those that starctl made, for a cable that has since got other addresses.
void add_stale_neighbours(const Subject& subject, const BgpInstance& now, std::vector<Setting>& settings) {
  for (const auto& line : now.lines) {
    const std::string address(text_between(line, "neighbor ", kOwnDescription));
    const auto as = now.after(fmt::format("neighbor {} remote-as ", address));
    if (!contains(line, kOwnDescription) || !as || is_planned_peer(subject, address)) continue;
    const std::string neighbour = "neighbor " + address;
    Setting& setting =
        settings.emplace_back(by_vtysh(subject, {"bgp.peer." + address, "AS " + *as}, {},
                                       in_instance(subject, {fmt::format("{} remote-as {}", neighbour, *as), line})));
    setting.command = if_configured(neighbour + " ", in_instance(subject, {"no " + neighbour}));
  }
}

// Each switch has its own, so that no two tiers are alike; the tier is in the top bits.
std::uint32_t seed_for(const Device& device) {
  std::uint32_t hash = 2166136261U;
  for (const char letter : device.name) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return static_cast<std::uint32_t>(device.role) << 24U | hash >> 8U;
}

void add_hashing(const Subject& subject, std::vector<Setting>& settings) {
  const auto add = [&](const char* name, const char* file, const std::string& value, bool holds) {
    auto setting = file_setting(subject, name, fmt::format("/proc/sys/net/ipv4/fib_multipath_hash_{}", file), value,
                                SettingStep::routing);
    if (setting) settings.push_back(std::move(*setting));
    if (setting) settings.back().holds = settings.back().holds || holds;
    return setting.has_value();
  };
  // Policy 1 hashes ports too, but would reuse a hash that the packet came with.
  const bool hashes_ports = subject.file("/proc/sys/net/ipv4/fib_multipath_hash_policy") == "1";
  const bool has_fields = add("ecmp.hash_fields", "fields", "55", hashes_ports);
  add("ecmp.hash_policy", "policy", has_fields ? "3" : "1", hashes_ports);
  add("ecmp.hash_seed", "seed", fmt::to_string(seed_for(subject.device())),
      subject.file("/proc/sys/net/ipv4/fib_multipath_hash_seed") != "0" && !shares_its_seed(subject));
}

}  // namespace

std::optional<std::string> BgpInstance::after(const std::string& start) const {
  const auto found =
      std::find_if(lines.begin(), lines.end(), [&](const auto& line) { return line.starts_with(start); });
  return found == lines.end() ? std::nullopt : std::optional(found->substr(start.size()));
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

BgpInstance instance_in(const Subject& subject) {
  BgpInstance instance;
  bool is_inside = false;
  bool is_unicast = true;
  const std::string config = subject.answer("frr config");
  for (const auto line : split_lines(config)) {
    const auto words = split_words(line);
    if (!line.starts_with(' ')) is_inside = words.size() == 3 && line.starts_with("router bgp ");
    if (!is_inside || words.empty()) continue;
    if (words[0] == "router") instance.asn = parse_number<Asn>(words.back());
    const bool is_family = contains(words[0], "address-family");
    if (is_family) is_unicast = words.size() == 1 || trim(line) == kUnicast;
    if (is_unicast) instance.lines.emplace_back(trim(line));
    if (!is_family && words[0] != "router" && words[0] != "!") instance.statements.emplace_back(trim(line));
  }
  return instance;
}

std::vector<PlannedPeer> planned_peers(const Subject& subject) {
  const Inventory& inventory = subject.inventory();
  std::vector<PlannedPeer> peers;
  for (const ManagedPort& port : managed_ports(subject)) {
    const Device& far = inventory.owner(peer_of(port.id));
    const auto& own = inventory[port.id].address;
    const auto& address = inventory[peer_of(port.id)].address;
    // A session to a switch that is not powered yet would fail acceptance.
    if (own && address && !far.is_host() && !far.is_planned())
      peers.push_back({port, own->ip, address->ip, far.asn, far.name});
  }
  return peers;
}

std::string bgp_obstacle(const Subject& subject) {
  const auto twin = subject.intent.asn_twins.find(subject.id);
  return twin == subject.intent.asn_twins.end()
             ? ""
             : fmt::format("{} has the same asn, so each would refuse the other's routes",
                           subject.inventory()[twin->second].name);
}

std::string frr_steps() {
  return fmt::format(
      "step 'frr config' try_root {}\nstep 'frr daemons' try_root vtysh -c 'show daemons'\nstep 'frr daemons file' "
      "try_root grep ^bgpd= /etc/frr/daemons\n",
      kShowConfig);
}

void add_announcements(const Subject& subject, Keeper keeper, std::vector<Setting>& settings) {
  const BgpInstance now = instance_in(subject);
  std::set<InterfaceAddress> networks;
  const auto announce = [&](InterfaceAddress network) {
    const std::string line = "network " + to_string(network);
    const bool holds = now.after(line) || now.after("redistribute connected");
    Setting setting = by_vtysh(
        subject, {"bgp_network", holds ? std::optional(to_string(network)) : std::nullopt, to_string(network), holds},
        {kUnicast, line}, if_configured(line, in_instance(subject, {kUnicast, "no " + line})));
    setting.keeper = keeper;
    if (keeper == Keeper::boot_script)
      setting.command = fmt::format("{} && {}", await_command(fmt::format("{} | grep -q '^router bgp'", kShowConfig)),
                                    setting.command);
    return setting;
  };
  for (const ManagedPort& port : managed_ports(subject)) {
    const auto& address = subject.inventory()[port.id].address;
    if (address && !subject.inventory().is_trunk(cable_of(port.id)) && networks.insert(network_of(*address)).second)
      add_on(port, announce(network_of(*address)), settings);
  }
  if (const auto loopback = subject.device().loopback; loopback && keeper == Keeper::frr)
    settings.emplace_back(announce({*loopback})).name = "loopback.bgp_network";
}

void add_frr(const Subject& subject, std::vector<Setting>& settings) {
  const BgpInstance now = instance_in(subject);
  std::vector<Setting> own;
  if (subject.device().os == Os::linux) own.push_back(daemon_setting(subject));
  std::string obstacle = bgp_obstacle(subject);
  if (!own.empty() && !own.front().holds && obstacle.empty()) obstacle = own.front().obstacle;
  if (const auto config = output_of(subject.answers, "frr config"); !config && (own.empty() || own.front().holds))
    obstacle = config.error().message;
  if (now.asn && now.asn != subject.device().asn)
    obstacle =
        fmt::format("it runs AS {}, and changing that would drop settings that starctl does not manage", *now.asn);
  own.push_back(instance_setting(subject, now));
  add_multipath(subject, now, own);
  add_stale_neighbours(subject, now, own);
  for (const PlannedPeer& peer : planned_peers(subject)) add_neighbour(subject, now, peer, own);
  add_announcements(subject, Keeper::frr, own);
  for (Setting& setting : own) {
    if (!obstacle.empty()) setting.obstacle = obstacle;
    settings.push_back(std::move(setting));
  }
}

void add_linux_routing(const Subject& subject, std::vector<Setting>& settings) {
  if (const auto loopback = subject.device().loopback) {
    const std::string address = to_string(InterfaceAddress{*loopback});
    const LinkPort* lo = port_table_of(subject.facts())->find("lo");
    const bool holds =
        lo != nullptr && std::count(lo->addresses.begin(), lo->addresses.end(), InterfaceAddress{*loopback}) > 0;
    settings.push_back({"loopback.address", holds ? std::optional(address) : std::nullopt, address, holds,
                        SettingStep::addresses, fmt::format("ip address replace {} dev lo", address),
                        fmt::format("ip address flush dev lo to {}", address)});
  }
  if (!subject.device().asn) return;
  if (auto forwarding =
          file_setting(subject, "ip.forwarding", "/proc/sys/net/ipv4/ip_forward", "1", SettingStep::routing))
    settings.push_back(std::move(*forwarding));
  add_hashing(subject, settings);
  add_frr(subject, settings);
}

bool shares_its_seed(const Subject& subject) {
  const auto seed_of = [&](DeviceId id) {
    const PortTable* table = port_table_of(subject.cluster[id]);
    return table != nullptr ? table->hash_seed.or_empty() : "";
  };
  const auto ports = subject.inventory().ports_of(subject.id);
  return !seed_of(subject.id).empty() && std::any_of(ports.begin(), ports.end(), [&](PortId port) {
    const DeviceId far = subject.inventory().device_at(peer_of(port));
    return subject.inventory()[far].role != subject.device().role && seed_of(far) == seed_of(subject.id);
  });
}

}  // namespace starctl::configure
