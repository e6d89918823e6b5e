#include "inventory/loader.h"

#include <algorithm>
#include <set>

#include "core/formats/yaml_section.h"
#include "core/host_set.h"
#include "inventory/cable_sheet.h"

namespace starctl {
namespace {

Result<std::uint16_t> parse_partition(std::string_view text) {
  const auto key = lowercase(text).starts_with("0x") ? parse_number<std::uint16_t>(text.substr(2), 16) : std::nullopt;
  if (key && *key % 0x8000 != 0) return *key;
  return Error{fmt::format("'{}' is not a partition key such as 0x7fff", text)};
}

Result<Fec> parse_fec(std::string_view text) {
  const std::map<std::string, Fec> known = {
      {"rs", Fec::rs}, {"base-r", Fec::base_r}, {"fc", Fec::base_r}, {"none", Fec::none}, {"off", Fec::none}};
  if (const auto found = known.find(lowercase(text)); found != known.end()) return found->second;
  return Error{fmt::format("'{}' is not one of rs, base-r, none", text)};
}

bool is_breakout_mode(std::string_view text) {
  return text.size() > 2 && text[0] >= '1' && text[0] <= '8' && text[1] == 'x';
}

const std::vector<std::string> kHostKeys = {"names", "name",     "profile", "os",     "address",      "user",
                                            "bmc",   "bmc_user", "bmc_tls", "bmc_ca", "guid",         "rack",
                                            "state", "ports",    "bonds",   "prbs",   "nvlink_domain"};
const std::vector<std::string> kSwitchKeys = {"names",    "name",   "role",    "os",    "address",  "user",
                                              "bmc",      "guid",   "rack",    "state", "ports",    "prbs",
                                              "api_port", "api_ca", "api_tls", "asn",   "loopback", "breakout"};
const std::vector<std::string> kSwitchTrayKeys = {"names",   "name",   "bmc",  "bmc_user",
                                                  "bmc_tls", "bmc_ca", "rack", "state"};
constexpr std::size_t kMaxMappedPorts = 2'000'000;

PrbsSetup prbs_setup_in(const YamlSection& device) {
  const YamlNode* node = device.find("prbs");
  if (node == nullptr || node->kind != YamlNode::Kind::map)
    return {device.choice<PrbsTool>("prbs", {"auto", "mlxlink", "none"}).value_or(PrbsTool::automatic)};
  const YamlSection entry = device.section(*node, "a PRBS template", {"start", "clear", "read", "stop"});
  const auto command = [&](const char* key) {
    std::string line = entry.require(key) ? entry.text(key).value_or("") : "";
    if (!line.empty() && !contains(line, "{port}"))
      entry.complain(key, fmt::format("the '{}' command has no {{port}}", key));
    return line;
  };
  return {PrbsTool::commands, command("start"), command("clear"), command("read"), command("stop")};
}

std::optional<SchedulerSetup> scheduler_in(const YamlSection& top) {
  const YamlNode* node = top.find("scheduler");
  if (node == nullptr) return std::nullopt;
  if (node->kind != YamlNode::Kind::map)
    return SchedulerSetup{top.choice<SchedulerKind>("scheduler").value_or(SchedulerKind::slurm)};
  const YamlSection entry = top.section(*node, "the scheduler", {"type", "host", "kubeconfig", "context"});
  entry.require("type");
  const SchedulerSetup setup{entry.choice<SchedulerKind>("type").value_or(SchedulerKind::slurm),
                             entry.text("host").value_or(""), entry.text("kubeconfig").value_or(""),
                             entry.text("context").value_or("")};
  if (setup.kind == SchedulerKind::kubernetes && !setup.host.empty()) entry.complain("host", "'host' is for Slurm");
  if (setup.kind == SchedulerKind::slurm && !(setup.kubeconfig + setup.context).empty())
    entry.complain("type", "'kubeconfig' and 'context' are for Kubernetes");
  return setup;
}

GuardLimits guards_in(const YamlSection& top) {
  const GuardLimits defaults;
  const YamlNode* node = top.find("guards");
  if (node == nullptr) return defaults;
  const YamlSection entry =
      top.section(*node, "the guards",
                  {"max_uplinks", "max_hosts", "actions_per_hour", "min_confidence", "max_run_age", "max_faults"});
  entry.refuse_blanks();
  return {entry.parsed("max_uplinks", parse_percentage).value_or(defaults.max_uplinks),
          entry.parsed("max_hosts", parse_percentage).value_or(defaults.max_hosts),
          entry.number<std::uint32_t>("actions_per_hour", 0, 100'000).value_or(defaults.actions_per_hour),
          entry.parsed("min_confidence", parse_percentage).value_or(defaults.min_confidence),
          entry.parsed("max_run_age", parse_duration).value_or(defaults.max_run_age),
          entry.number<std::uint32_t>("max_faults", 0, 100'000).value_or(defaults.max_faults)};
}

class Loader {
 public:
  Loader(const std::string& path, const FileReader& read) : path_(path), read_(read) {}

  Result<Inventory> load(const YamlNode& root) {
    const YamlSection top(path_, root, "an inventory",
                          {"version", "name", "hosts", "switches", "planes", "nvlink_domains", "scheduler", "guards",
                           "loopback_pool", "asn_pool"},
                          mistakes_);
    top.expect_version(kInventoryVersion);
    inventory_.name = top.text("name").value_or("cluster");
    inventory_.loopback_pool = top.parsed("loopback_pool", parse_loopback_pool);
    inventory_.asn_pool = top.parsed("asn_pool", parse_asn_pool);
    inventory_.operations = {scheduler_in(top), guards_in(top)};
    if (auto& scheduler = inventory_.operations.scheduler; scheduler && !scheduler->kubeconfig.empty())
      scheduler->kubeconfig = beside_inventory(scheduler->kubeconfig);
    for (const YamlNode& node : top.list("hosts")) add_devices(top.section(node, "a host", kHostKeys), Role::host);
    for (const YamlNode& node : top.list("switches")) {
      const YamlSection entry = top.section(node, "a switch", kSwitchKeys);
      entry.require("role");
      entry.require("os");
      add_devices(entry, entry.choice<Role>("role", {"leaf", "spine", "core"}).value_or(Role::leaf));
    }
    if (mistakes_.empty() && inventory_.devices().empty())
      top.complain("hosts", "the inventory lists no hosts or switches");
    add_nvlink_domains(top);
    for (const YamlNode& node : top.entries("planes")) add_plane(top, node);
    // If an error dropped some devices, skip the cables: each of their cables would be reported too.
    if (!devices_lost_) add_cables();
    if (mistakes_.empty()) refuse_empty_planes();
    if (!mistakes_.empty()) return mistakes_.to_error();
    return std::move(inventory_);
  }

 private:
  std::vector<std::string> names_in(const YamlSection& entry) const {
    if (const auto single = entry.text("name")) {
      if (entry.find("names") != nullptr) entry.complain("name", "give 'names' or 'name', not both");
      return {*single};
    }
    entry.require("names");
    std::vector<std::string> all;
    for (const auto& pattern : entry.texts("names")) {
      const auto expanded = expand_host_set(pattern);
      if (!expanded) {
        entry.complain("names", expanded.error().message);
        continue;
      }
      all.insert(all.end(), expanded->begin(), expanded->end());
      if (all.size() + inventory_.devices().size() > kMaxSetSize) break;
    }
    return all;
  }

  // Reads a key that has one value for each name, such as `address`: a list, or a set such as 10.0.0.[1-8].
  static std::vector<std::string> per_name(const YamlSection& entry, std::string_view key, std::size_t count) {
    auto values = entry.texts(key);
    if (values.empty()) return std::vector<std::string>(count);
    if (values.size() == 1 && count > 1) {
      if (auto expanded = expand_host_set(values.front())) values = std::move(*expanded);
    }
    if (values.size() != count) {
      entry.complain(key,
                     fmt::format("'{}' has {} for {}", key, counted(values.size(), "value"), counted(count, "name")));
    }
    values.resize(count);
    return values;
  }

  // `asn` and `loopback` may also be a map by name, which need not have every name. One number is shared by all.
  static std::vector<std::string> routing_values(const YamlSection& entry, std::string_view key,
                                                 const std::vector<std::string>& names) {
    const YamlNode* node = entry.find(key);
    if (node != nullptr && parse_number<std::uint64_t>(trim(node->text)))
      return {names.size(), std::string(trim(node->text))};
    if (node == nullptr || node->kind != YamlNode::Kind::map) return per_name(entry, key, names.size());
    std::map<std::string_view, std::size_t> places;
    for (std::size_t i = 0; i < names.size(); ++i) places[names[i]] = i;
    std::vector<std::string> values(names.size());
    for (const YamlNode& each : node->children) {
      if (!places.contains(each.key)) {
        entry.complain(each, fmt::format("{}: '{}' is not among this entry's names", key, each.key));
      } else if (each.kind != YamlNode::Kind::scalar) {
        entry.complain(each, fmt::format("{}: '{}' needs one value", key, each.key));
      } else {
        values[places.at(each.key)] = trim(each.text);
      }
    }
    return values;
  }

  static std::vector<std::string> bmcs_in(const YamlSection& entry, std::size_t count) {
    auto bmcs = per_name(entry, "bmc", count);
    if (std::ranges::any_of(bmcs, [](const auto& bmc) { return contains(bmc, "@"); }))
      entry.complain("bmc", "'bmc' may not contain a login: inventories are copied into run directories");
    return bmcs;
  }

  std::string beside_inventory(const std::string& file) const {
    const std::string relative = file.starts_with("./") ? file.substr(2) : file;
    return relative.starts_with('/') ? relative : dir_part(path_) + relative;
  }

  Device shared_fields(const YamlSection& entry, Role role) const {
    Device device{.role = role};
    device.os =
        (role == Role::host ? entry.choice<Os>("os", {"linux", "none"}) : entry.choice<Os>("os")).value_or(Os::linux);
    device.state = entry.choice<DeviceState>("state").value_or(DeviceState::active);
    device.profile = entry.text("profile").value_or("");
    device.user = entry.text("user").value_or("");
    device.rack = entry.text("rack").value_or("");
    device.nvlink_domain = entry.text("nvlink_domain").value_or("");
    if (has_control_character(device.nvlink_domain))
      entry.complain("nvlink_domain", "the name of the NVLink domain contains a control character");
    if (contains(device.nvlink_domain, "["))
      entry.complain("nvlink_domain",
                     "nvlink_domain is one name, and not a range; give each domain's hosts an entry of their own");
    device.bmc_user = entry.text("bmc_user").value_or("");
    device.bmc_tls = entry.choice<TlsCheck>("bmc_tls").value_or(TlsCheck::verify);
    if (const auto file = entry.text("bmc_ca")) device.bmc_ca = beside_inventory(*file);
    for (const YamlNode& port : entry.entries("ports")) {
      if (port.kind != YamlNode::Kind::scalar)
        entry.complain(port, fmt::format("port '{}' needs a slot, PCI address or interface", port.key));
      device.port_map[port.key] = trim(port.text);
    }
    if (const YamlNode* bonds = entry.find("bonds")) {
      const YamlSection members = entry.section(*bonds, "the bonds", {});
      for (const YamlNode& bond : entry.entries("bonds")) device.bonds[bond.key] = members.texts(bond.key);
    }
    for (const YamlNode& cage : entry.entries("breakout")) {
      device.breakout[cage.key] = trim(cage.text);
      if (!is_breakout_mode(trim(cage.text)))
        entry.complain(cage, fmt::format("the breakout of '{}' needs a mode such as 2x400G", cage.key));
    }
    device.api.port = entry.number<std::uint16_t>("api_port", 1, 65535);
    device.api.tls = entry.choice<TlsCheck>("api_tls").value_or(TlsCheck::verify);
    if (const auto file = entry.text("api_ca")) device.api.ca = beside_inventory(*file);
    device.prbs = prbs_setup_in(entry);
    return device;
  }

  static void read_routing(const YamlSection& entry, const std::string& asn, const std::string& loopback,
                           Device& device) {
    device.asn = parse_number<Asn>(asn);
    device.loopback = parse_ipv4(loopback.ends_with("/32") ? loopback.substr(0, loopback.size() - 3) : loopback);
    if (!asn.empty() && device.asn.value_or(0) == 0)
      entry.complain("asn", fmt::format("asn: '{}' is not a number from 1 to 4294967295", asn));
    if (!loopback.empty() && !device.loopback)
      entry.complain("loopback", fmt::format("loopback: '{}' is not an IPv4 address", loopback));
  }

  void add_devices(const YamlSection& entry, Role role) {
    if (over_limit_) return;
    const auto names = names_in(entry);
    Device device = shared_fields(entry, role);
    mapped_ports_ += names.size() * (device.port_map.size() + device.bonds.size() + device.breakout.size());
    over_limit_ = names.size() + inventory_.devices().size() > kMaxSetSize || mapped_ports_ > kMaxMappedPorts;
    if (over_limit_) {
      entry.complain("names", fmt::format("the inventory is over the limit of {} devices or {} mapped ports",
                                          with_separators(kMaxSetSize), with_separators(kMaxMappedPorts)));
    }
    if (names.empty() || over_limit_) {
      devices_lost_ = true;
      return;
    }
    const auto addresses = per_name(entry, "address", names.size());
    const auto bmcs = bmcs_in(entry, names.size());
    const auto guids = per_name(entry, "guid", names.size());
    const auto asns = routing_values(entry, "asn", names);
    const auto loopbacks = routing_values(entry, "loopback", names);
    std::vector<std::string> repeated;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i].empty() || has_control_character(names[i]))
        entry.complain("names", "a name is empty or contains a control character");
      device.name = names[i];
      device.address = addresses[i];
      device.bmc = bmcs[i];
      device.guid = guids[i];
      read_routing(entry, asns[i], loopbacks[i], device);
      if (!inventory_.add_device(device)) repeated.push_back(names[i]);
    }
    if (!repeated.empty()) entry.complain("names", fmt::format("already listed above: {}", fold_host_set(repeated)));
  }

  void add_nvlink_domains(const YamlSection& top) {
    std::set<std::string> of_hosts;
    for (const Device& host : inventory_.devices()) {
      if (!host.nvlink_domain.empty()) of_hosts.insert(host.nvlink_domain);
    }
    for (const YamlNode& node : top.entries("nvlink_domains")) {
      const YamlSection domain = top.section(node, "an NVLink domain", {"switch_trays"});
      if (!devices_lost_ && !of_hosts.contains(node.key))
        top.complain(node, fmt::format("no host has 'nvlink_domain: {}'{}", node.key,
                                       did_you_mean(node.key, {of_hosts.begin(), of_hosts.end()})));
      for (const YamlNode& trays : domain.list("switch_trays"))
        add_switch_trays(domain.section(trays, "a switch tray", kSwitchTrayKeys), node.key);
    }
  }

  void add_switch_trays(const YamlSection& entry, const std::string& domain) {
    if (over_limit_) return;
    const auto names = names_in(entry);
    over_limit_ = names.size() + inventory_.switch_trays.size() > kMaxSetSize;
    if (over_limit_)
      entry.complain("names",
                     fmt::format("the inventory is over the limit of {}", counted(kMaxSetSize, "switch tray")));
    if (names.empty() || over_limit_ || !entry.require("bmc")) return;
    const auto bmcs = bmcs_in(entry, names.size());
    Device tray = shared_fields(entry, Role::leaf);
    tray.os = Os::none;
    tray.nvlink_domain = domain;
    std::vector<std::string> repeated;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i].empty() || has_control_character(names[i]))
        entry.complain("names", "a name is empty or contains a control character");
      if (inventory_.find_device(names[i]) || !tray_names_.insert(names[i]).second) repeated.push_back(names[i]);
      tray.name = names[i];
      tray.bmc = bmcs[i];
      inventory_.switch_trays.push_back(tray);
    }
    if (!repeated.empty()) entry.complain("names", fmt::format("already listed: {}", fold_host_set(repeated)));
  }

  void add_plane(const YamlSection& top, const YamlNode& node) {
    const YamlSection entry = top.section(node, "a plane",
                                          {"transport", "cables", "speed", "mtu", "routing", "qos", "dscp", "scan_from",
                                           "service_level", "partition", "fec", "bgp", "address_pool"});
    entry.require("transport");
    entry.require("cables");
    Plane plane{.name = node.key,
                .transport = entry.choice<Transport>("transport").value_or(Transport::roce),
                .speed = entry.parsed("speed", parse_speed),
                .mtu = entry.number<Mtu>("mtu", 256, 65535),
                .routing = entry.choice<Routing>("routing"),
                .qos = entry.choice<Qos>("qos"),
                .dscp = entry.number<Dscp>("dscp", 0, 63),
                .scan_from = entry.text("scan_from").value_or(""),
                .service_level = entry.number<std::uint8_t>("service_level", 0, 15),
                .partition = entry.parsed("partition", parse_partition),
                .fec = entry.parsed("fec", parse_fec),
                .bgp = entry.choice<Peering>("bgp").value_or(Peering::numbered),
                .address_pool = entry.parsed("address_pool", parse_address_pool)};
    const auto scanner = inventory_.find_device(plane.scan_from);
    if (!plane.scan_from.empty() && !devices_lost_ &&
        (!scanner || !inventory_[*scanner].is_host() || !inventory_[*scanner].has_login()))
      entry.complain("scan_from", fmt::format("scan_from: '{}' is not a host with a login", plane.scan_from));
    if (const auto sheet = entry.text("cables")) {
      plane.sheet = beside_inventory(*sheet);
      sheet_lines_.emplace(plane.sheet, entry.find("cables")->line);
    }
    inventory_.add_plane(std::move(plane));
  }

  void add_cables() {
    for (const auto& [sheet, line] : sheet_lines_) {
      if (const auto bytes = read_(sheet)) {
        read_cable_sheet(sheet, *bytes, inventory_, mistakes_);
      } else {
        mistakes_.add(path_, line, bytes.error().message);
      }
    }
  }

  // Otherwise an empty export of the sheet would pass with no cable tested.
  void refuse_empty_planes() {
    std::vector<bool> cabled(inventory_.planes().size());
    for (const Cable& cable : inventory_.cables()) cabled[index_of(cable.plane)] = true;
    for (std::size_t i = 0; i < cabled.size(); ++i) {
      const Plane& plane = inventory_.planes()[i];
      if (!cabled[i])
        mistakes_.add(path_, sheet_lines_.at(plane.sheet),
                      fmt::format("{} has no cable for plane '{}'", plane.sheet, plane.name));
    }
  }

  const std::string& path_;
  const FileReader& read_;
  Inventory inventory_;
  Mistakes mistakes_;
  std::map<std::string, int> sheet_lines_;
  std::set<std::string> tray_names_;
  std::size_t mapped_ports_ = 0;
  bool devices_lost_ = false;
  bool over_limit_ = false;
};

}  // namespace

Result<Inventory> load_inventory(const std::string& path, const FileReader& read) {
  const auto bytes = read(path);
  if (!bytes) return bytes.error();
  const auto root = parse_yaml(path, *bytes);
  if (!root) return root.error();
  return Loader(path, read).load(*root);
}

}  // namespace starctl
