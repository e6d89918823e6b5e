#include "inventory/writer.h"

#include "core/escape.h"
#include "core/formats/yaml_tree.h"
#include "core/host_set.h"
#include "core/text.h"
#include "inventory/loader.h"

namespace starctl {
namespace {

bool alike(Device a, const Device& b) {
  a.name = b.name;
  return a == b && b.address.empty() && b.bmc.empty() && b.guid.empty() && !b.loopback;
}

std::string entry_for(std::string_view names_line, const Device& device) {
  std::string text = concat("  - ", names_line, '\n');
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) text += concat("    ", key, ": ", yaml_scalar(value), '\n');
  };
  if (!device.is_host()) add("role", name_of(device.role));
  if (!device.is_host() || device.os != Os::linux) add("os", name_of(device.os));
  if (device.is_planned()) add("state", name_of(device.state));
  add("profile", device.profile);
  add("address", device.address);
  add("user", device.user);
  add("bmc", device.bmc);
  add("bmc_user", device.bmc_user);
  add("bmc_ca", device.bmc_ca);
  if (device.bmc_tls != TlsCheck::verify) add("bmc_tls", name_of(device.bmc_tls));
  add("guid", device.guid);
  add("rack", device.rack);
  if (device.asn) add("asn", concat(*device.asn));
  if (device.loopback) add("loopback", to_string(*device.loopback));
  if (!device.breakout.empty()) text += "    breakout:\n";
  for (const auto& [port, mode] : device.breakout)
    text += concat("      ", yaml_scalar(port), ": ", yaml_scalar(mode), '\n');
  if (device.api.port) add("api_port", concat(*device.api.port));
  add("api_ca", device.api.ca);
  if (device.api.tls != TlsCheck::verify) add("api_tls", name_of(device.api.tls));
  if (const PrbsSetup& prbs = device.prbs; prbs.tool == PrbsTool::commands) {
    text += "    prbs:\n";
    for (const auto& [key, line] :
         {std::pair("  start", prbs.start), {"  clear", prbs.clear}, {"  read", prbs.read}, {"  stop", prbs.stop}})
      add(key, line);
  } else if (prbs.tool != PrbsTool::automatic) {
    add("prbs", name_of(prbs.tool));
  }
  if (!device.bonds.empty()) text += "    bonds:\n";
  for (auto [name, legs] : device.bonds) {
    for (std::string& leg : legs) leg = yaml_scalar(leg);
    text += concat("      ", yaml_scalar(name), ": [", join(legs, ", "), "]\n");
  }
  if (!device.port_map.empty()) text += "    ports:\n";
  for (const auto& [name, local] : device.port_map)
    text += concat("      ", yaml_scalar(name), ": ", yaml_scalar(local), '\n');
  return text;
}

std::string entries_for(std::span<const Device> group) {
  std::vector<std::string> names;
  for (const Device& device : group) names.push_back(device.name);
  const std::string folded = fold_host_set(names);
  if (const auto expanded = expand_host_set(folded); expanded && *expanded == names) {
    return entry_for("names: " + yaml_scalar(folded), group.front());
  }
  std::string text;
  for (const Device& device : group) text += entry_for("name: " + yaml_scalar(device.name), device);
  return text;
}

}  // namespace

std::string write_cluster_file(const Inventory& inventory) {
  std::string hosts;
  std::string switches;
  for (std::span<const Device> rest = inventory.devices(); !rest.empty();) {
    std::size_t size = 1;
    while (size < rest.size() && alike(rest.front(), rest[size])) ++size;
    (rest.front().is_host() ? hosts : switches) += entries_for(rest.first(size));
    rest = rest.subspan(size);
  }
  std::string text = concat("version: ", kInventoryVersion, "\nname: ", yaml_scalar(inventory.name), '\n',
                            write_operations(inventory.operations));
  if (!hosts.empty()) text += "hosts:\n" + hosts;
  if (!switches.empty()) text += "switches:\n" + switches;
  if (!inventory.planes().empty()) text += "planes:\n";
  for (const Plane& plane : inventory.planes()) {
    text += concat("  ", yaml_scalar(plane.name), ":\n    transport: ", name_of(plane.transport),
                   "\n    cables: ", kCablesFile, '\n');
    if (plane.speed) text += concat("    speed: ", to_string(*plane.speed), '\n');
    if (plane.mtu) text += concat("    mtu: ", *plane.mtu, '\n');
    if (plane.routing) text += concat("    routing: ", name_of(*plane.routing), '\n');
    if (plane.fec) text += concat("    fec: ", lowercase(name_of(*plane.fec)), '\n');
    if (plane.qos) text += concat("    qos: ", name_of(*plane.qos), '\n');
    if (plane.dscp) text += concat("    dscp: ", *plane.dscp, '\n');
    if (plane.service_level) text += concat("    service_level: ", *plane.service_level, '\n');
    if (plane.partition)
      text += concat(
          "    partition: 0x",
          to_hex(std::string{static_cast<char>(*plane.partition >> 8U), static_cast<char>(*plane.partition)}), '\n');
    if (!plane.scan_from.empty()) text += concat("    scan_from: ", yaml_scalar(plane.scan_from), '\n');
  }
  return text;
}

}  // namespace starctl
