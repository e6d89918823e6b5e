#include "core/escape.h"
#include "core/formats/json_tree.h"
#include "devices/linux/linux_ports.h"
#include "devices/linux/linux_routes.h"
#include "devices/parsing/value_text.h"
#include "devices/sonic/sonic.h"
#include "devices/sonic/sonic_configuration.h"
#include "devices/sonic/sonic_hardware.h"

namespace starctl {

namespace {

std::string sonic_switch_steps(ReadKind read_kind) { return linux_interface_steps(false) + sonic_steps(read_kind); }

Result<PortTable> sonic_switch_ports(const std::vector<Captured>& items, ReadKind read_kind) {
  auto table = linux_interfaces(items);
  if (!table) return table;
  // A sweep needs only the kernel's view, so it must not fail because a database is down.
  const auto overlaid = add_sonic(items, read_kind, *table);
  if (!overlaid && read_kind != ReadKind::login) return overlaid.error();
  return table;
}

std::string sonic_port_read_command(const DeviceAction& /*action*/) {
  return "sonic-db-dump -n APPL_DB -y -k 'PORT_TABLE:*'";
}

std::optional<ActionState> parse_sonic_port(const DeviceAction& action, std::string_view output) {
  const auto dump = parse_json_tree(output);
  const std::string status = dump ? (*dump)["PORT_TABLE:" + action.subject]["value"]["admin_status"].text : "";
  if (status.empty()) return std::nullopt;
  return out_of_service_if(status == "down");
}

std::string sonic_port_move_command(const DeviceAction& action, Position to) {
  const std::string port = shell_quote(action.subject);
  if (to == Position::out) return "config interface shutdown " + port;
  // If someone ran `config save` while the port was shut, the next reboot would shut it again. Saving once more would
  // also save other people's changes, so only this one value is corrected in the saved file.
  return fmt::format(
      "config interface startup {0} && "
      "f=/etc/sonic/config_db.json && p={0} && if jq -e --arg p \"$p\" '.PORT[$p].admin_status == \"down\"' $f "
      ">/dev/null 2>&1; then cp -p $f $f.new && jq --indent 4 --arg p \"$p\" '.PORT[$p].admin_status = \"up\"' $f "
      ">$f.new && sync $f.new && mv $f.new $f; fi",
      port);
}

// TSA (traffic shift away) drains the switch, TSB brings the traffic back, and TSC shows the state. The first two only
// write CONFIG_DB. The route maps change some time later, and halfway TSC answers "Not consistent".
std::string traffic_shift_read_command(const DeviceAction& /*action*/) {
  return "wanted=$(sonic-db-cli CONFIG_DB HGET 'BGP_DEVICE_GLOBAL|STATE' tsa_enabled); end=$(($(date +%s) + 12)); "
         "while [ $(date +%s) -lt $end ]; do "
         "mode=$(TSC no-stats); case $wanted$mode in *consistent* | true*Normal* | false*Maintenance*) sleep 1 ;; "
         "*) break ;; esac; done; vtysh -c 'show running-config' | grep 'bgp graceful-shutdown'; echo \"$mode\"";
}

// TSA affects only the peers that SONiC configured itself. Without any, TSC answers "No external neighbors". Those
// switches, and those with unnumbered peers, are drained with FRR's graceful shutdown.
std::string traffic_shift_command(const DeviceAction& /*action*/, Position to) {
  if (to == Position::out)
    return "if TSC no-stats | grep -q 'No external neighbors' || vtysh -c 'show running-config' | grep -q "
           "'^ neighbor [^ ]* interface '; then vtysh -c 'configure terminal' -c 'bgp graceful-shutdown'; else TSA; fi";
  return "if vtysh -c 'show running-config' | grep -q '^bgp graceful-shutdown'; then vtysh -c 'configure terminal' -c "
         "'no bgp graceful-shutdown'; else TSB; fi";
}

std::optional<ActionState> parse_traffic_shift(const DeviceAction& /*action*/, std::string_view output) {
  const bool is_out = contains_any(output, {"System Mode: Maintenance", "bgp graceful-shutdown"});
  if (!is_out && !contains_any(output, {"System Mode: Normal", "System Mode: No external neighbors"}))
    return std::nullopt;
  return out_of_service_if(is_out);
}

}  // namespace

// The kernel has the routes, but the chip does the ECMP hashing. So there is no path query.
SwitchOs sonic_os() {
  const ShellControl port{sonic_port_read_command, parse_sonic_port, sonic_port_move_command};
  const ShellControl traffic{traffic_shift_read_command, parse_traffic_shift, traffic_shift_command};
  return {
      .shell = ShellReader{sonic_switch_steps, sonic_switch_ports},
      .hardware = sonic_hardware(),
      .shell_controls = {.port = ActionMethod{"sonic_port", port}, .traffic = ActionMethod{"sonic_traffic", traffic}},
      .route_table_steps = route_table_steps,
      .paste = PasteFormat{"sonic-db", read_sonic_database},
      .configuration = &configure::sonic_configuration(),
      .counter_lag = Millis(1100),
      .advertises_aliases = true,
      .factory_hostname = "sonic"};
}

}  // namespace starctl
