#include "core/escape.h"
#include "devices/parsing/value_text.h"
#include "devices/switches/prbs_tools.h"
#include "devices/switches/switch_os.h"

namespace starctl {

namespace {

// The switch is addressed by its GUID, because its LID may change while the port is shut.
std::string in_band_command(std::string_view program, const DeviceAction& action, std::string_view query = "") {
  const auto adapter = split(action.adapter, '/');
  const std::string through = action.adapter.empty() ? ""
                                                     : fmt::format("-C {} -P {} ", shell_quote(adapter[0]),
                                                                   shell_quote(adapter.size() > 1 ? adapter[1] : "1"));
  return fmt::format("{} {}-G {}{} {}", program, through, query, shell_quote(action.guid), shell_quote(action.subject));
}

// The switch may be unreachable until the subnet manager has routed around the port, so the query is retried. It uses
// smpquery, because ibportstate would also query the far end.
std::string smpquery_command(const DeviceAction& action) {
  return fmt::format("n=0; until {}; do [ $((n += 1)) -lt 15 ] || exit 1; sleep 1; done",
                     in_band_command("smpquery", action, "portinfo "));
}

std::optional<ActionState> parse_smpquery(const DeviceAction& /*action*/, std::string_view output) {
  const auto state = text_between(output, "PhysLinkState:", "\n");
  if (state.empty()) return std::nullopt;
  return out_of_service_if(contains(state, "Disabled"));
}

std::string ibportstate_command(const DeviceAction& action, Position to) {
  return in_band_command("ibportstate", action) + (to == Position::out ? " disable" : " enable");
}

}  // namespace

// The commands run on a host that is on the switch's subnet.
SwitchOs infiniband_os() {
  const ShellControl port{smpquery_command, parse_smpquery, ibportstate_command};
  return {
      .is_read_in_band = true, .shell_controls = {.port = ActionMethod{"infiniband_port", port}}, .prbs = mlxlink_prbs};
}

}  // namespace starctl
