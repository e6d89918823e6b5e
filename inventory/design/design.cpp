#include "inventory/design/design.h"

#include <algorithm>
#include <cctype>

#include "core/formats/yaml_section.h"
#include "core/host_set.h"
#include "core/text.h"

namespace starctl::embedded {
std::string_view clos_design();
std::string_view hpn_pod_design();
std::string_view rail_2k_design();
std::string_view star_4k_design();
std::string_view star_64k_design();
std::string_view superpod_512_design();
}  // namespace starctl::embedded

namespace starctl {
namespace {

const std::vector<std::string> kDesignKeys = {"version", "name", "servers", "servers_per_rack", "profile", "planes"};
const std::vector<std::string> kPlaneDesignKeys = {"transport",
                                                   "os",
                                                   "speed",
                                                   "trunk_speed",
                                                   "mtu",
                                                   "routing",
                                                   "qos",
                                                   "tiers",
                                                   "radix",
                                                   "rails",
                                                   "oversubscription",
                                                   "dual",
                                                   "servers_per_leaf",
                                                   "uplinks",
                                                   "leaves",
                                                   "spines",
                                                   "cores",
                                                   "units_per_pod",
                                                   "spine_group",
                                                   "ports",
                                                   "network"};
constexpr int kDesignVersion = 1;
constexpr int kMostPlanes = 15;  // each gets a /12 of 10.0.0.0/8

const std::map<std::string_view, std::string_view> kPresets = {
    {"clos", embedded::clos_design()},         {"hpn-pod", embedded::hpn_pod_design()},
    {"rail-2k", embedded::rail_2k_design()},   {"star-4k", embedded::star_4k_design()},
    {"star-64k", embedded::star_64k_design()}, {"superpod-512", embedded::superpod_512_design()}};

Result<double> parse_oversubscription(std::string_view text) {
  const auto parts = split(text, ':');
  const double down = parse_number<double>(trim(parts.front())).value_or(0);
  const double ratio = down / (parts.size() == 1 ? 1 : parse_number<double>(trim(parts.back())).value_or(0));
  if (parts.size() > 2 || !(ratio >= 0.25 && ratio <= 64))
    return Error{fmt::format("'{}' is not a ratio such as 3:1", text)};
  return ratio;
}

Result<InterfaceAddress> parse_network(std::string_view text) {
  const auto network = parse_interface_address(text);
  if (!network || network->ip.is_ipv6() || network->prefix < 1 || network->prefix > 30 ||
      network_of(*network) != network)
    return Error{fmt::format("'{}' is not a network such as 10.16.0.0/12", text)};
  return *network;
}

Result<bool> parse_yes_or_no(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  return Error{fmt::format("'{}' is not true or false", text)};
}

Outcome apply_overrides(const DesignOverrides& overrides, YamlNode& root) {
  const auto planes = [&] { return std::ranges::find(root.children, "planes", &YamlNode::key); };
  if (planes() == root.children.end() || planes()->children.empty()) return Done{};
  for (const auto& [key, value] : overrides) {
    if (key == "planes") continue;
    YamlNode& map = std::ranges::count(kDesignKeys, key) > 0 ? root : planes()->children.front();
    std::erase_if(map.children, [&name = key](const YamlNode& child) { return child.key == name; });
    map.children.push_back({YamlNode::Kind::scalar, 0, key, value});
  }
  if (!overrides.contains("planes")) return Done{};
  const int copies = parse_number<int>(overrides.at("planes")).value_or(0);
  if (copies < 1 || copies > kMostPlanes)
    return Error{fmt::format("--planes takes a number from 1 to {}", kMostPlanes)};
  for (int i = 2; i <= copies; ++i) {
    YamlNode copy = planes()->children.front();
    copy.key += fmt::to_string(i);
    std::erase_if(copy.children, [](const auto& child) { return child.key == "ports" || child.key == "network"; });
    planes()->children.push_back(std::move(copy));
  }
  return Done{};
}

// `adapters` counts a server's InfiniBand adapters on earlier planes.
std::vector<std::string> default_ports(const PlaneDesign& design, bool is_first, int adapters) {
  std::vector<std::string> ports;
  const std::string stem = design.plane.name.substr(0, 10);
  for (int rail = 0; rail < design.rails; ++rail) {
    if (design.plane.transport == Transport::infiniband) {
      ports.push_back(fmt::format("mlx5_{}", adapters + rail));
    } else {
      ports.push_back(is_first ? fmt::format("rail{}", rail)
                               : fmt::format("{}{}{}", stem, std::isdigit(stem.back()) != 0 ? "r" : "", rail));
    }
  }
  return ports;
}

PlaneDesign read_plane_design(const YamlSection& entry, const std::string& name, std::uint32_t place) {
  constexpr int kMostSwitches = 20'000;
  PlaneDesign design{
      {.name = name,
       .transport = entry.choice<Transport>("transport")
                        .value_or(entry.choice<Os>("os") == Os::infiniband ? Transport::infiniband : Transport::roce),
       .speed = entry.parsed("speed", parse_speed).value_or(Speed{400'000}),
       .mtu = entry.number<Mtu>("mtu", 256, 65535),
       .routing = entry.choice<Routing>("routing"),
       .qos = entry.choice<Qos>("qos")}};
  design.os =
      entry.choice<Os>("os").value_or(design.plane.transport == Transport::infiniband ? Os::infiniband : Os::sonic);
  design.uplink_speed = entry.parsed("trunk_speed", parse_speed).value_or(design.plane.speed.value_or(Speed{}));
  design.tiers = entry.number("tiers", 1, 3).value_or(design.tiers);
  design.radix = entry.number("radix", 2, 1024).value_or(design.radix);
  design.rails = entry.number("rails", 1, 64).value_or(design.rails);
  design.oversubscription = entry.parsed("oversubscription", parse_oversubscription).value_or(1);
  design.dual = entry.parsed("dual", parse_yes_or_no).value_or(false);
  design.spine_group = entry.choice<SpineGroup>("spine_group").value_or(SpineGroup::pod);
  for (const auto& [key, count] : {std::pair("servers_per_leaf", &design.servers_per_leaf),
                                   {"uplinks", &design.uplinks},
                                   {"leaves", &design.leaves},
                                   {"spines", &design.spines},
                                   {"cores", &design.cores},
                                   {"units_per_pod", &design.units_per_pod}})
    *count = entry.number(key, 1, kMostSwitches).value_or(0);
  design.ports = entry.parsed("ports", expand_host_set).value_or(design.ports);
  if (!design.ports.empty() && std::ssize(design.ports) != design.rails)
    entry.complain("ports", fmt::format("'ports' has {} for {}", counted(design.ports.size(), "name"),
                                        counted(design.rails, "rail")));
  design.network =
      entry.parsed("network", parse_network).value_or(InterfaceAddress{Ipv4{0x0A000000U + ((place + 1) << 20U)}, 12});
  return design;
}

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> all;
  all.reserve(kPresets.size());
  for (const auto& [name, text] : kPresets) all.emplace_back(name);
  return all;
}

std::optional<std::string_view> preset_text(std::string_view name) {
  return kPresets.contains(name) ? std::optional(kPresets.at(name)) : std::nullopt;
}

Result<Design> parse_design(const std::string& file, std::string_view text, const DesignOverrides& overrides) {
  auto root = parse_yaml(file, text);
  if (!root) return root.error();
  if (const auto applied = apply_overrides(overrides, *root); !applied) return applied.error();
  Mistakes mistakes;
  const YamlSection top(file, *root, "a design", kDesignKeys, mistakes);
  top.expect_version(kDesignVersion);
  top.require("servers");
  Design design{top.text("name").value_or("cluster"), top.number("servers", 1, 50'000).value_or(1),
                top.number("servers_per_rack", 1, 1000).value_or(4), top.text("profile").value_or("")};
  int adapters = 0;
  for (const YamlNode& node : top.entries("planes")) {
    if (node.key.empty()) top.complain(node, "a plane needs a name");
    if (node.key.empty()) continue;
    PlaneDesign plane = read_plane_design(top.section(node, "a plane", kPlaneDesignKeys), node.key,
                                          static_cast<std::uint32_t>(design.planes.size()));
    if (plane.ports.empty()) plane.ports = default_ports(plane, design.planes.empty(), adapters);
    if (plane.plane.transport == Transport::infiniband) adapters += plane.rails;
    design.planes.push_back(std::move(plane));
  }
  if (design.planes.empty() || design.planes.size() > kMostPlanes)
    top.complain("planes", fmt::format("a design has from 1 to {} planes", kMostPlanes));
  if (!mistakes.empty()) return mistakes.to_error();
  return design;
}

}  // namespace starctl
