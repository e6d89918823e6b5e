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
  std::string text = fmt::format("  - {}\n", names_line);
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) text += fmt::format("    {}: {}\n", key, yaml_scalar(value));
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
  if (device.asn) add("asn", fmt::to_string(*device.asn));
  if (device.loopback) add("loopback", to_string(*device.loopback));
  if (!device.breakout.empty()) text += "    breakout:\n";
  for (const auto& [port, mode] : device.breakout)
    text += fmt::format("      {}: {}\n", yaml_scalar(port), yaml_scalar(mode));
  if (device.api.port) add("api_port", fmt::to_string(*device.api.port));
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
    text += fmt::format("      {}: [{}]\n", yaml_scalar(name), join(legs, ", "));
  }
  if (!device.port_map.empty()) text += "    ports:\n";
  for (const auto& [name, local] : device.port_map)
    text += fmt::format("      {}: {}\n", yaml_scalar(name), yaml_scalar(local));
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
  std::string text = fmt::format("version: {}\nname: {}\n{}", kInventoryVersion, yaml_scalar(inventory.name),
                                 write_operations(inventory.operations));
  if (!hosts.empty()) text += "hosts:\n" + hosts;
  if (!switches.empty()) text += "switches:\n" + switches;
  if (!inventory.planes().empty()) text += "planes:\n";
  for (const Plane& plane : inventory.planes()) {
    text += fmt::format("  {}:\n    transport: {}\n    cables: {}\n", yaml_scalar(plane.name), name_of(plane.transport),
                        kCablesFile);
    if (plane.speed) text += fmt::format("    speed: {}\n", to_string(*plane.speed));
    if (plane.mtu) text += fmt::format("    mtu: {}\n", *plane.mtu);
    if (plane.routing) text += fmt::format("    routing: {}\n", name_of(*plane.routing));
    if (plane.fec) text += fmt::format("    fec: {}\n", lowercase(name_of(*plane.fec)));
    if (plane.qos) text += fmt::format("    qos: {}\n", name_of(*plane.qos));
    if (plane.dscp) text += fmt::format("    dscp: {}\n", *plane.dscp);
    if (plane.service_level) text += fmt::format("    service_level: {}\n", *plane.service_level);
    if (plane.partition)
      text += fmt::format("    partition: 0x{}\n", to_hex(std::string{static_cast<char>(*plane.partition >> 8U),
                                                                      static_cast<char>(*plane.partition)}));
    if (!plane.scan_from.empty()) text += fmt::format("    scan_from: {}\n", yaml_scalar(plane.scan_from));
  }
  return text;
}

}  // namespace starctl
