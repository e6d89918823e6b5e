#include "tests/lab/fabric_style.h"

#include "core/escape.h"
#include "core/os/files.h"
#include "core/text.h"
#include "tests/lab/blueprint.h"

namespace starctl::lab {
namespace {

const std::string kStyleFile = kLabDir + "/fabric";

std::string ipv6_network_of(CableId cable) {
  return fmt::format("2001:2:0:{}::",
                     to_hex(std::string{static_cast<char>(index_of(cable) >> 8U), static_cast<char>(index_of(cable))}));
}

}  // namespace

Result<FabricStyle> parse_fabric_style(std::string_view text) {
  using enum FabricOption;
  FabricStyle style;
  for (const auto name : split(text, ',')) {
    const auto option = parse_enum<FabricOption>(name);
    if (!option && !name.empty())
      return Error{fmt::format("--fabric: there is no option '{}'", name), "`starlab up --help` lists them."};
    if (option) style.insert(*option);
  }
  if (style.contains(ipv6) && (style.contains(evpn) || style.contains(unnumbered)))
    return Error{"--fabric: ipv6 goes with neither evpn nor unnumbered"};
  return style;
}

Outcome store_fabric_style(const FabricStyle& style) {
  std::vector<std::string> options;
  for (const FabricOption option : style) options.emplace_back(name_of(option));
  return write_file(kStyleFile, join(options, ","), IfExists::refuse);
}

bool fabric_has(FabricOption option) {
  static const FabricStyle style = [] {
    const auto text = read_file(kStyleFile, Bytes{1024});
    return text ? *parse_fabric_style(*text) : FabricStyle();
  }();
  return style.contains(option);
}

IpAddress fabric_address_of(PortId port) {
  if (!fabric_has(FabricOption::ipv6)) return address_of(port).ip;
  return *parse_ip_address(fmt::format("{}{}", ipv6_network_of(cable_of(port)), 1 + index_of(port) % 2));
}

std::string fabric_prefix_of(PortId port) {
  return to_string(fabric_address_of(port)) + (fabric_has(FabricOption::ipv6) ? "/64" : "/31");
}

std::string fabric_network_of(CableId cable) {
  return fabric_has(FabricOption::ipv6) ? ipv6_network_of(cable) + "/64" : to_string(address_of(ends_of(cable)[0]));
}

std::string addressed_interface_of(const Inventory& inventory, PortId port) {
  const bool is_stacked = fabric_has(FabricOption::vlan) && inventory.owner(port).is_host();
  return interface_of(inventory, port) + (is_stacked ? ".100" : "");
}

}  // namespace starctl::lab
