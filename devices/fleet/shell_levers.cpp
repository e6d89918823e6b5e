#include "devices/fleet/shell_levers.h"

#include <algorithm>

#include "core/escape.h"
#include "core/formats/json_tree.h"
#include "core/text.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

// By GUID, since a LID may change while the port is out.
std::string in_band(std::string_view program, const Lever& lever, std::string_view query = "") {
  const auto adapter = split(lever.adapter, '/');
  const std::string through = lever.adapter.empty() ? ""
                                                    : fmt::format("-C {} -P {} ", shell_quote(adapter[0]),
                                                                  shell_quote(adapter.size() > 1 ? adapter[1] : "1"));
  return fmt::format("{} {}-G {}{} {}", program, through, query, shell_quote(lever.guid), shell_quote(lever.subject));
}

std::optional<bool> is_out_in(const Lever& lever, std::string_view output) {
  const auto says = [&](std::string_view out, std::string_view in) {
    return contains(output, out) || contains(output, in) ? std::optional(contains(output, out)) : std::nullopt;
  };
  switch (lever.kind) {
    case LeverKind::frr_traffic:
      if (contains(output, "\nbgp graceful-shutdown")) return true;
      return says("\n bgp graceful-shutdown", "\nrouter bgp");
    case LeverKind::sonic_traffic:
      return says("System Mode: Maintenance", "System Mode: Normal");
    case LeverKind::sonic_port: {
      const auto dump = parse_json_tree(output);
      const std::string status = dump ? (*dump)["PORT_TABLE:" + lever.subject]["value"]["admin_status"].text : "";
      return status.empty() ? std::nullopt : std::optional(status == "down");
    }
    case LeverKind::infiniband_port: {
      const auto state = text_between(output, "PhysLinkState:", "\n");
      return state.empty() ? std::nullopt : std::optional(contains(state, "Disabled"));
    }
    default: {
      const auto flags = text_between(output, "<", ">");
      return flags.empty() ? std::nullopt : std::optional(!contains(fmt::format(",{},", flags), ",UP,"));
    }
  }
}

// A `config save` while the port was out would shut it again at the next reboot. Saving anew would also save other
// people's changes, so only this one value is put right.
std::string raise_in_saved_config(const std::string& quoted_port) {
  return fmt::format(
      "f=/etc/sonic/config_db.json && p={} && if jq -e --arg p \"$p\" '.PORT[$p].admin_status == \"down\"' $f "
      ">/dev/null 2>&1; then cp -p $f $f.new && jq --indent 4 --arg p \"$p\" '.PORT[$p].admin_status = \"up\"' $f "
      ">$f.new && sync $f.new && mv $f.new $f; fi",
      quoted_port);
}

}  // namespace

std::vector<std::string> static_routes_in(std::string_view output) {
  std::vector<std::string> routes;
  for (const auto line : split_lines(output)) {
    auto words = split_words(line);
    std::erase(words, "linkdown");
    const bool is_static = !contains(line, " proto ") || contains(line, " proto static");
    const bool is_plain = !contains(line, "nexthop") && (contains(line, " via ") || contains(line, " scope link"));
    if (is_static && is_plain && std::all_of(words.begin(), words.end(), is_shell_safe))
      routes.push_back(join({words.begin(), words.end()}, " "));
  }
  // A gateway must be reachable before a route can name it.
  std::stable_partition(routes.begin(), routes.end(), [](const auto& route) { return !contains(route, " via "); });
  return routes;
}

std::string command_to_move(const Lever& lever, Position to) {
  const bool out = to == Position::out;
  const std::string port = shell_quote(lever.subject);
  switch (lever.kind) {
    case LeverKind::frr_traffic:
      return fmt::format("vtysh -c 'configure terminal' -c '{}bgp graceful-shutdown'", out ? "" : "no ");
    case LeverKind::sonic_traffic:
      return out ? "TSA" : "TSB";
    case LeverKind::sonic_port:
      return out ? "config interface shutdown " + port
                 : fmt::format("config interface startup {} && {}", port, raise_in_saved_config(port));
    case LeverKind::infiniband_port:
      return in_band("ibportstate", lever) + (out ? " disable" : " enable");
    default: {
      std::string line = fmt::format("ip link set dev {}{}", port, out ? " down" : " up");
      for (const auto& route : out ? std::vector<std::string>() : lever.routes)
        line += fmt::format(" && ip route replace {} dev {}", route, port);
      return line;
    }
  }
}

std::string command_to_read(const Lever& lever) {
  const std::string port = shell_quote(lever.subject);
  switch (lever.kind) {
    case LeverKind::frr_traffic:
      return "vtysh -c 'show running-config'  | grep -E '^(!|router bgp)|bgp graceful-shutdown'";
    case LeverKind::sonic_traffic:
      return "TSC";
    case LeverKind::sonic_port:
      return "sonic-db-dump -n APPL_DB -y -k 'PORT_TABLE:*'";
    case LeverKind::infiniband_port:
      // The switch may be out of reach until the subnet's manager has routed round the port. ibportstate would ask the
      // far end too.
      return fmt::format("n=0; until {}; do [ $((n += 1)) -lt 15 ] || exit 1; sleep 1; done",
                         in_band("smpquery", lever, "portinfo "));
    default:
      return fmt::format("ip -o link show dev {} && ip -4 -o route show table all dev {}", port, port);
  }
}

Result<LeverReading> reading_in(const Lever& lever, std::string_view output) {
  const auto is_out = is_out_in(lever, output);
  if (!is_out)
    return Error{
        fmt::format("`{}` did not show the state: {}", command_to_read(lever), last_line(output).substr(0, 200))};
  const bool is_of_linux = lever.kind == LeverKind::linux_port || lever.kind == LeverKind::nvue_port;
  return LeverReading{*is_out ? Position::out : Position::in_service, false,
                      is_of_linux ? static_routes_in(text_after(output, "\n")) : std::vector<std::string>()};
}

}  // namespace starctl
