#include "devices/linux/linux_ports.h"

#include <algorithm>
#include <map>

#include "core/text.h"
#include "devices/host/network/ethtool.h"
#include "devices/host/network/interfaces.h"
#include "devices/host/network/nic_settings.h"
#include "devices/linux/lldp.h"
#include "devices/nvidia/mlxlink.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

constexpr const char* kPortFiles = "port files";
constexpr const char* kIpAddresses = "ip -json address";
constexpr const char* kLldpctl = "lldpctl";
constexpr const char* kQueueCounters = "tc -stats qdisc";
constexpr const char* kBgpSummary = "vtysh";
constexpr const char* kHostnameFile = "/proc/sys/kernel/hostname";
constexpr const char* kSeedFile = "/proc/sys/net/ipv4/fib_multipath_hash_seed";
constexpr const char* kIngressFile = "/proc/sys/net/ipv4/icmp_errors_use_inbound_ifaddr";

std::vector<std::string> port_file_globs(bool with_counters) {
  auto globs = under("/sys/class/net/*/", {"address", "speed"});
  const auto counters =
      under("/sys/class/net/*/",
            {"carrier_changes", "statistics/rx_errors", "statistics/rx_missed_errors", "statistics/tx_dropped",
             "statistics/tx_bytes", "statistics/tx_packets", "statistics/rx_bytes", "statistics/rx_packets"});
  if (with_counters) globs.insert(globs.end(), counters.begin(), counters.end());
  globs.insert(globs.end(), {kHostnameFile, kSeedFile, kIngressFile});
  return globs;
}

// Parses the agent's files, or grep's lines of PATH:CONTENT.
std::map<std::string, std::string> port_files_in(const std::vector<Captured>& items) {
  std::map<std::string, std::string> files;
  const Captured* item = find_item(items, kPortFiles);
  if (item == nullptr) return files;
  for (const CapturedFile& file : item->files) files[file.path] = trim(file.content);
  for (const auto line : split_lines(item->out))
    files[std::string(line.substr(0, line.find(':')))] = text_after(line, ":");
  return files;
}

void add_ethtool_counters(std::string_view text, LinkPort& port) {
  using enum LinkCounter;
  const auto statistics = read_ethtool_statistics(text);
  if (!statistics) return;
  for (const auto& [name, counter] : statistics->value.by_port.at("")) {
    if (name == "rx_discards_phy") port.count(discards, counter.total);
    if (name == "rx_corrected_bits_phy") port.count(corrected_bits, counter.total);
    if (name == "rx_pcs_symbol_err_phy") port.count(uncorrectable, counter.total);
    if (name == "tx_pause_storm_error_events") port.count(storms, counter.total);
    if (matches_wildcard(name, "rx_prio?_pause") || matches_wildcard(name, "rx_pause_prio_?"))
      port.count(pauses, counter.total);
    if (name == "tx_bytes_phy") port.counters[sent_bytes] = {counter.total};  // the kernel's counter omits RDMA traffic
  }
}

std::optional<CapturedFile> answer_of(const std::vector<Captured>& items, const std::string& name) {
  if (find_item(items, name) == nullptr) return std::nullopt;
  const auto output = output_of(items, name);
  return output ? CapturedFile{name, std::string(*output)} : CapturedFile{name, "", output.error().message};
}

void add_module(const std::vector<Captured>& items, LinkPort& port) {
  const std::string name = "ethtool -m " + port.name;
  const auto answer = answer_of(items, name);
  if (!answer || port.has_mlxlink || port.is_virtual) return;
  const auto whole = complete_item(items, name);
  const auto module = !whole && whole.error().kind != ErrorKind::other ? whole.error() : read_optical_module(*answer);
  if (module) port.optics = *module;
  if (!module) port.optics_gap = module.error();
}

// Finds RED qdiscs with ECN. One whose parent is 1:N is in band N, which mlxsw maps to priority 8 - N.
std::map<std::uint64_t, EcnThresholds> ecn_by_priority(const FactTree& qdiscs) {
  constexpr std::uint64_t kPriorities = 8;
  std::map<std::uint64_t, EcnThresholds> marking;
  for (const FactTree& qdisc : qdiscs.children) {
    const FactTree& options = qdisc["options"];
    if (qdisc["kind"].text != "red" || options["ecn"].text != "true") continue;
    const auto band = leading_count(text_after(qdisc["parent"].text, ":"));
    for (std::uint64_t priority = 0; priority < kPriorities; ++priority) {
      if (!band || *band + priority == kPriorities)
        marking[priority] = {{count_in(options["min"]).value_or(0)}, {count_in(options["max"]).value_or(0)}};
    }
  }
  return marking;
}

void add_measurements(const std::vector<Captured>& items, LinkPort& port) {
  if (const auto text = output_of(items, "ethtool -S " + port.name)) add_ethtool_counters(*text, port);
  if (const auto text = output_of(items, "ethtool --show-fec " + port.name))
    port.fec = fec_named(text_between(fmt::format("{}\n", *text), "Active FEC encoding:", "\n"));
  // If mlxlink is not installed, or the NIC is from another vendor, ethtool's values remain.
  if (const auto json = json_of(items, "mlxlink " + port.name)) static_cast<void>(add_mlxlink(*json, port));
  add_module(items, port);
  if (const auto answer = answer_of(items, "dcb pfc " + port.name)) {
    if (const auto priorities = read_pfc_priorities(*answer)) port.qos.pfc = *priorities;
  }
  if (const auto answer = answer_of(items, "dcb app " + port.name)) {
    if (const auto map = read_dscp_map(*answer)) port.qos.dscp = *map;
  }
  if (const auto qdiscs = json_of(items, "tc qdisc " + port.name)) port.qos.ecn = ecn_by_priority(*qdiscs);
}

// A root queueing discipline counts its children's drops too.
void add_queue_counters(const std::vector<Captured>& items, PortTable& table) {
  const auto qdiscs = json_of(items, kQueueCounters);
  if (!qdiscs) return;
  for (const FactTree& qdisc : qdiscs->children) {
    if (table.find(qdisc["dev"].text) == nullptr) continue;
    LinkPort& port = table.port(qdisc["dev"].text);
    if (qdisc["root"].text == "true") port.count(LinkCounter::queue_drops, count_in(qdisc["drops"]));
    port.count(LinkCounter::ecn_marks, count_in(qdisc.first_of({"marked", "ecn_mark"})));
  }
}

void add_linux_details(const std::vector<Captured>& items, PortTable& table) {
  using enum LinkCounter;
  auto files = port_files_in(items);
  table.hostname = files[kHostnameFile];
  for (LinkPort& port : table.ports) {
    const std::string dir = fmt::format("/sys/class/net/{}/", port.name);
    port.mac = mac_in(files[dir + "address"]);
    for (const auto& [which, file] : {std::pair(flaps, "carrier_changes"),
                                      {errors, "statistics/rx_errors"},
                                      {discards, "statistics/rx_missed_errors"},
                                      {discards, "statistics/tx_dropped"},
                                      {sent_bytes, "statistics/tx_bytes"},
                                      {sent_packets, "statistics/tx_packets"},
                                      {received_bytes, "statistics/rx_bytes"},
                                      {received_packets, "statistics/rx_packets"}})
      port.count(which, parse_number<std::uint64_t>(files[dir + file]));
    // On a switching chip, tx_dropped counts queue drops. On a virtual port, it counts what the far end refused.
    if (!port.is_virtual) port.count(queue_drops, parse_number<std::uint64_t>(files[dir + "statistics/tx_dropped"]));
    add_measurements(items, port);
  }
  add_queue_counters(items, table);
  const auto neighbours = json_of(items, kLldpctl);
  if (!neighbours) table.neighbours_gap = neighbours.error();
  if (neighbours && !add_lldpctl(*neighbours, table))
    table.neighbours_gap = Error{"lldpctl's output was not understood"};
}

Result<std::vector<BgpSession>> frr_sessions(const std::vector<Captured>& items) {
  const Captured* item = find_item(items, kBgpSummary);
  const std::string said = item != nullptr ? item->out + item->err : "";
  std::vector<BgpSession> sessions;
  if (is_not_installed(items, kBgpSummary) || contains(said, "is not running") || contains(said, "instance not found"))
    return sessions;
  const auto json = json_of(items, kBgpSummary);
  if (!json) return json.error();
  std::map<std::string, std::string> states;
  for (const FactTree& vrf : json->children) {
    for (const FactTree& family : vrf.children) {
      for (const FactTree& peer : family["peers"].children)
        states[vrf.key == "default" ? peer.key : fmt::format("{}/{}", vrf.key, peer.key)] = peer["state"].text;
    }
  }
  for (const auto& [peer, state] : states) {
    if (!contains(state, "Admin")) sessions.push_back({peer, state});
  }
  return sessions;
}

LinkState state_from_flags(const FactTree& flags) {
  const auto has = [&](const char* flag) {
    return std::ranges::any_of(flags.children, [&](const auto& each) { return each.text == flag; });
  };
  if (!has("UP")) return LinkState::disabled;
  return has("LOWER_UP") ? LinkState::up : LinkState::no_link;
}

}  // namespace

std::vector<CaptureItem> host_port_items(ReadKind read_kind, const std::vector<const Interface*>& measured) {
  std::vector<CaptureItem> items = {
      {"clock", Source::clock},
      {kPortFiles, Source::files, port_file_globs(reads_counters(read_kind))},
      {"infiniband", Source::files,
       under("/sys/class/infiniband/*/", {"node_guid", "ports/1/state", "ports/1/phys_state", "ports/1/rate"})}};
  add_interface_items(items);
  if (reads_neighbours(read_kind))
    items.push_back({kLldpctl, Source::command, {"lldpctl", "-f", "json"}, Privilege::root_if_refused});
  for (const Interface* port : measured) {
    if (!reads_counters(read_kind) || port->pci_address.empty()) continue;
    items.push_back({.name = "mlxlink " + port->name,
                     .source = Source::command,
                     .arguments = {"mlxlink", "-d", port->pci_address, "-m", "-c", "--json"},
                     .privilege = Privilege::root,
                     .other_program = "mstlink"});
    for (const std::string flag : {"-S", "--show-fec", "-m"}) {
      if (!port->is_rdma_device)
        items.push_back({fmt::format("ethtool {} {}", flag, port->name),
                         Source::command,
                         {"ethtool", flag, port->name},
                         flag == "-m" ? Privilege::root : Privilege::user});
    }
  }
  return items;
}

Result<PortTable> host_ports(const std::vector<Captured>& items) {
  const auto interfaces = read_interfaces(items);
  if (!interfaces) return interfaces.error();
  PortTable table;
  for (const Interface& interface : *interfaces) {
    LinkPort& port = table.port(interface.name);
    port = {.name = interface.name,
            .pci_address = interface.pci_address,
            .state = interface.state,
            .speed = interface.speed,
            .mtu = interface.mtu,
            .addresses = interface.addresses,
            .ipv6_addresses = interface.ipv6_addresses,
            .is_virtual = interface.pci_address.empty()};
    if (!interface.is_rdma_device) continue;
    const CapturedFile* guid =
        file_of(*find_item(items, "infiniband"), fmt::format("/sys/class/infiniband/{}/node_guid", interface.name));
    port.guid = parse_guid(guid != nullptr ? guid->content : "").value_or(Guid{});
  }
  add_linux_details(items, table);
  return table;
}

std::string linux_interface_steps(bool with_counters) {
  return fmt::format("step clock date +%s%6N\nstep '{}' ip -json -details address\nstep '{}' grep -sH . {}\n",
                     kIpAddresses, kPortFiles, join(port_file_globs(with_counters), " "));
}

std::string linux_switch_steps(ReadKind read_kind) {
  std::string steps = linux_interface_steps(reads_counters(read_kind));
  if (reads_neighbours(read_kind)) steps += fmt::format("step {} try_root lldpctl -f json\n", kLldpctl);
  if (read_kind == ReadKind::health)
    steps += fmt::format("step {} try_root vtysh -c 'show bgp vrf all summary json'\n", kBgpSummary);
  if (read_kind == ReadKind::traffic)
    return steps + fmt::format("step '{}' tc -json -stats qdisc show\n", kQueueCounters);
  if (!reads_counters(read_kind)) return steps;
  return steps + R"sh(for folder in /sys/class/net/*; do
  port=${folder##*/}
  [ -e "$folder/device" ] || [ "${port#swp}" != "$port" ] || continue
  [ "$(cat "$folder/carrier" 2>/dev/null)" = 1 ] || continue
  step "ethtool -S $port" try_root ethtool -S "$port"
  step "ethtool --show-fec $port" try_root ethtool --show-fec "$port"
  step "ethtool -m $port" root ethtool -m "$port"
  step "dcb pfc $port" dcb pfc show dev "$port"
  step "dcb app $port" dcb app show dev "$port"
  step "tc qdisc $port" tc -json qdisc show dev "$port"
done
)sh";
}

Result<PortTable> linux_interfaces(const std::vector<Captured>& items) {
  const auto links = json_of(items, kIpAddresses);
  if (!links || links->shape != FactTree::Shape::list)
    return Error{"`ip -json address` did not print a list of interfaces",
                 "Check that the switch's `os` is correct, and that its login opens a shell."};
  PortTable table;
  for (const FactTree& link : links->children) {
    LinkPort& port = table.port(link["ifname"].text);
    port.state = state_from_flags(link["flags"]);
    port.mtu = parse_number<std::uint32_t>(link["mtu"].text);
    port.is_virtual = link["linkinfo"]["info_kind"].text == "veth";
    for (const FactTree& entry : link["addr_info"].children)
      add_address(fmt::format("{}/{}", entry["local"].text, entry["prefixlen"].text), port);
  }
  table.hostname = port_files_in(items)[kHostnameFile];
  return table;
}

Result<PortTable> linux_switch_ports(const std::vector<Captured>& items, ReadKind /*read_kind*/) {
  auto table = linux_interfaces(items);
  if (!table) return table;
  auto files = port_files_in(items);
  for (LinkPort& port : table->ports)
    port.speed = parse_sysfs_speed(files[fmt::format("/sys/class/net/{}/speed", port.name)]);
  add_linux_details(items, *table);
  table->bgp = frr_sessions(items);
  table->hash_seed = files[kSeedFile] == "0" ? "" : files[kSeedFile];
  return table;
}

std::optional<bool> answers_from_ingress(const std::vector<Captured>& items) {
  const auto files = port_files_in(items);
  return files.contains(kIngressFile) ? std::optional(files.at(kIngressFile) == "1") : std::nullopt;
}

}  // namespace starctl
