#include "devices/switches/prbs_tools.h"

#include <map>

#include "core/escape.h"
#include "core/text.h"
#include "devices/nvidia/mlxlink.h"
#include "devices/switches/switch_os.h"

namespace starctl {
namespace {

// mlxlink takes an InfiniBand generation, or an Ethernet speed and lane count. Without a count it assumes lanes of 25G
// or 10G.
std::string mlxlink_rate(Transport transport, Speed speed, int lanes) {
  const std::uint64_t lane_gigabits = speed.megabits / 1000 / lanes;
  if (transport != Transport::infiniband)
    return fmt::format("{}{}", to_string(speed), lane_gigabits >= 50 ? fmt::format("_{}X", lanes) : "");
  const std::map<std::uint64_t, const char*> generations = {{2, "SDR"},  {5, "DDR"},  {10, "QDR"},  {14, "FDR"},
                                                            {25, "EDR"}, {50, "HDR"}, {100, "NDR"}, {200, "XDR"}};
  return generations.contains(lane_gigabits) ? generations.at(lane_gigabits) : "";
}

// mlxlink uses the front-panel number, and counts the parts of a split port from 1: swp17s1 and etp17b are 17/2.
std::string mlxlink_port(const std::string& label) {
  if (!label.starts_with("swp") && !label.starts_with("etp"))
    return label.find_first_not_of("0123456789/") == std::string::npos ? label : "";
  const std::string cage = label.substr(3, label.find_first_not_of("0123456789", 3) - 3);
  const std::string part = label.substr(3 + cage.size());
  if (cage.empty() || part.empty()) return cage;
  if (matches_wildcard(part, "s?")) return fmt::format("{}/{}", cage, part[1] - '0' + 1);
  return part.size() == 1 ? fmt::format("{}/{}", cage, part[0] - 'a' + 1) : "";
}

// `--test_mode DS` takes a port down and up even if it is not in test mode, so a start that was refused must not lead
// to it. Such a start may have left the port down, and `--port_state UP` does nothing to one that is up. If the port's
// mode cannot be read, it may be in test mode.
std::string mlxlink_stop(const std::string& tool) {
  return fmt::format(
      R"(if shown=$({0} --json) && [ "${{shown#*Test Mode Info}}" = "$shown" ]; then {0} --port_state UP; )"
      "else {0} --test_mode DS; fi",
      tool);
}

PrbsCommands through_mlxlink(DeviceId runner, const std::string& place, const std::string& rate,
                             bool is_switch = true) {
  const std::string tool = fmt::format("{} -d {}", kMlxlinkInShell, place);
  return {runner,
          fmt::format("{} --test_mode EN --rx_prbs PRBS31 --tx_prbs PRBS31 --rx_rate {} --tx_rate {} --yes", tool, rate,
                      rate),
          tool + " --test_mode TU",
          tool + " --pc",
          tool + " -c --json",
          mlxlink_stop(tool),
          is_switch ? tool + " --json" : ""};
}

Result<PrbsCommands> from_template(const Device& device, DeviceId id, const std::string& port) {
  if (!is_shell_safe(port)) return Error{fmt::format("the name of {}'s port is not safe in a command", device.name)};
  const auto filled = [&](const std::string& line) { return replace_all(line, "{port}", port); };
  return PrbsCommands{
      id, filled(device.prbs.start), "", filled(device.prbs.clear), filled(device.prbs.read), filled(device.prbs.stop)};
}

Error no_prbs(const Device& device) { return {device.name + " has no PRBS"}; }

}  // namespace

Result<PrbsCommands> prbs_commands(const Inventory& inventory, const FabricView& view, PortId port, Speed speed,
                                   int lanes) {
  const Device& device = inventory.owner(port);
  if (device.prbs.tool == PrbsTool::none || device.os == Os::none) return no_prbs(device);
  if (view.at(port) == nullptr) return Error{"an end was not read"};
  if (device.prbs.tool == PrbsTool::commands)
    return device.has_login() ? from_template(device, inventory.device_at(port), view.at(port)->name) : no_prbs(device);
  const PrbsPort tested{inventory, view, port, speed, lanes};
  if (device.is_host() || device.prbs.tool == PrbsTool::mlxlink) return mlxlink_prbs(tested);
  const SwitchOs& os = switch_os(device.os);
  if (os.has(SwitchCapability::prbs)) return os.prbs(tested);
  return Error{no_prbs(device).message,
               os.unsupported(SwitchCapability::prbs).message + ". Name a tool with `prbs` in the inventory.",
               ErrorKind::unsupported};
}

Result<PrbsCommands> mlxlink_prbs(const PrbsPort& port) {
  const DeviceId id = port.inventory.device_at(port.id);
  const Device& device = port.inventory[id];
  const FabricView& view = port.view;
  const std::string rate = mlxlink_rate(port.inventory.plane_of(port.id).transport, port.speed, port.lanes);
  if (rate.empty()) return no_prbs(device);
  if (device.is_host()) {
    if (!view.at(port.id)->has_mlxlink)
      return Error{fmt::format("mlxlink or mstlink does not answer for {}'s port", device.name)};
    return through_mlxlink(id, shell_quote(view.at(port.id)->pci_address), rate, false);
  }
  const InBand* in_band = view.in_band_at(port.id);
  const std::string label = view.survey[view.placement.seen_of[index_of(port.id)].value_or(SeenPortId{})].label();
  // mlxlink uses front-panel numbers. A wrong guess would take down a port that no guard has checked.
  if (in_band != nullptr && (!in_band->node->has_known_faceplate() || label.starts_with('L')))
    return Error{fmt::format("it is not known how mlxlink numbers {}'s ports", device.name)};
  const std::string number = mlxlink_port(label);
  if (number.empty() || (in_band == nullptr && !device.has_shell())) return no_prbs(device);
  if (in_band == nullptr) return through_mlxlink(id, "/dev/mst/*_pciconf0 -p " + number, rate);
  const ScannedSubnet& scan = *in_band->scan;
  const std::string through = scan.adapter == "-" ? ""
                                                  : fmt::format(",{}{}", replace_all(scan.adapter, "/", ","),
                                                                contains(scan.adapter, "/") ? "" : ",1");
  return through_mlxlink(
      scan.from, fmt::format("{} -p {}", shell_quote(fmt::format("lid-{}{}", in_band->port->lid, through)), number),
      rate);
}

}  // namespace starctl
