#include "core/escape.h"
#include "devices/linux/linux_configuration.h"
#include "devices/linux/linux_hardware.h"
#include "devices/linux/linux_ports.h"
#include "devices/linux/linux_routes.h"
#include "devices/parsing/value_text.h"

namespace starctl {

namespace {

std::string ip_link_read_command(const DeviceAction& action) {
  return fmt::format("ip -o link show dev {0} && ip -4 -o route show table all dev {0}", shell_quote(action.subject));
}

std::optional<ActionState> parse_ip_link(const DeviceAction& /*action*/, std::string_view output) {
  const auto flags = text_between(output, "<", ">");
  if (flags.empty()) return std::nullopt;
  ActionState reading = out_of_service_if(!contains(fmt::format(",{},", flags), ",UP,"));
  reading.routes = static_routes_in(text_after(output, "\n"));
  return reading;
}

std::string ip_link_move_command(const DeviceAction& action, Position to) {
  const std::string port = shell_quote(action.subject);
  if (to == Position::out) return fmt::format("ip link set dev {} down", port);
  std::string line = fmt::format("ip link set dev {} up", port);
  for (const auto& route : action.routes) line += fmt::format(" && ip route replace {} dev {}", route, port);
  return line;
}

std::string frr_read_command(const DeviceAction& /*action*/) {
  return "vtysh -c 'show running-config'  | grep -E '^(!|router bgp)|bgp graceful-shutdown'";
}

std::optional<ActionState> parse_frr_drain(const DeviceAction& /*action*/, std::string_view output) {
  const bool is_out = contains(output, "\nbgp graceful-shutdown") || contains(output, "\n bgp graceful-shutdown");
  if (!is_out && !contains(output, "\nrouter bgp")) return std::nullopt;
  return out_of_service_if(is_out);
}

std::string frr_move_command(const DeviceAction& /*action*/, Position to) {
  return fmt::format("vtysh -c 'configure terminal' -c '{}bgp graceful-shutdown'", to == Position::out ? "" : "no ");
}

}  // namespace

SwitchOs linux_os() {
  return {.shell = ShellReader{linux_switch_steps, linux_switch_ports},
          .hardware = linux_hardware(),
          .shell_controls = {.port = ActionMethod{"linux_port", ShellControl{ip_link_read_command, parse_ip_link,
                                                                             ip_link_move_command}},
                             .traffic = ActionMethod{"frr_traffic", ShellControl{frr_read_command, parse_frr_drain,
                                                                                 frr_move_command}}},
          .route_table_steps = route_table_steps,
          .path_query = PathQuery{next_hop_steps, read_next_hops},
          .configuration = &configure::linux_configuration(),
          .counter_lag = Millis(1100),
          .has_instant_virtual_ports = true};
}

}  // namespace starctl
