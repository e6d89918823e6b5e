#include "configure/managers/managers.h"
#include "core/escape.h"
#include "core/text.h"
#include "devices/host/network/ip_settings.h"

// Linux deletes a route when its port is set down, and only a daemon could add it again. But it keeps a multipath route
// for as long as one next hop's interface is up, and revives the other next hop when its port comes back. So a rail
// that no network manager looks after gets a second copy of its routes, with a higher metric and a second next hop.
// That one is on an interface that is up but never has a link, so it never carries a packet.
namespace starctl::configure {
namespace {

constexpr int kStandbyMetric = 9000;

// With `protocol kernel`, networkd does not remove them as foreign.
void add_standby_route_commands(const Snapshot& snapshot, const RailRoutes& rail, std::vector<std::string>& commands,
                                std::vector<std::string>& undo) {
  const bool is_ipv6 = rail.address.ip.is_ipv6();
  const char* ip = ip_command(rail.address.ip);
  const auto add = [&](const std::string& destination, const std::string& via) {
    const std::string route =
        fmt::format("{} table {} metric {}", destination, shell_quote(rail.table), kStandbyMetric);
    commands.push_back(fmt::format("{} route replace {} protocol kernel nexthop {}dev {} nexthop {}dev {}", ip, route,
                                   via, shell_quote(rail.interface), is_ipv6 ? "via fe80::1 " : "", kStandbyInterface));
    undo.push_back(fmt::format("{{ {} route del {} 2>/dev/null || true; }}", ip, route));
  };
  if (is_ipv6 && !rail.gateway) return;  // an IPv6 multipath route needs gateways
  // Not every kernel has dummy interfaces. A veth whose other end is down does the same.
  commands.push_back(
      fmt::format("{{ ip link show dev {0} >/dev/null 2>&1 || ip link add name {0} type veth peer name {0}p; }} && "
                  "echo 1 >/proc/sys/net/{1}/conf/{0}/ignore_routes_with_linkdown && ip link set dev {0} up",
                  kStandbyInterface, name_of(family_of(rail.address.ip))));
  // A file of networkd that matches every port brings the other end up. The second next hop would then swallow packets.
  if (is_networkd_running(snapshot))
    commands.push_back(fmt::format("sleep 1 && [ \"$(cat /sys/class/net/{}/carrier)\" = 0 ]", kStandbyInterface));
  if (!is_ipv6) add(to_string(network_of(rail.address)), "");
  if (rail.gateway) add("default", fmt::format("via {} ", to_string(*rail.gateway)));
  undo.push_back(
      fmt::format("{{ {{ ip -4 route show table all; ip -6 route show table all; }} | grep -q 'nexthop.* dev {0} ' || "
                  "ip link del dev {0} 2>/dev/null || true; }}",
                  kStandbyInterface));
}

// Whenever networkd reconfigures any port, it removes the rules that it does not know, except the kernel's.
void add_standby_rule_commands(const RailRoutes& rail, std::vector<std::string>& commands,
                               std::vector<std::string>& undo) {
  const char* ip = ip_command(rail.address.ip);
  const std::string rule = fmt::format("priority {} from {} table {}", kSavedRulePriority + 1,
                                       to_string(rail.address.ip), shell_quote(rail.table));
  const std::string exists = fmt::format("{} rule list {} | grep -q .", ip, rule);
  commands.push_back(fmt::format("{{ {} || {} rule add {} protocol kernel; }}", exists, ip, rule));
  undo.push_back(fmt::format("{{ ! {} || {} rule del {}; }}", exists, ip, rule));
}

bool has_standby_routes(const Snapshot& snapshot, const RailRoutes& rail) {
  const auto tables = read_routing_tables(snapshot.answers, rail.address.ip.is_ipv6() ? "ip6" : "ip");
  return tables && std::ranges::any_of(tables->routes, [&](const Route& route) {
           return route.table == rail.table && route.interface == kStandbyInterface;
         });
}

// Linux also deletes an interface's IPv6 addresses when it is set down. A port has this setting already, but not a
// bond.
void keep_ipv6_address(const Snapshot& snapshot, const RailRoutes& rail, DevicePlan& plan) {
  if (plan.find(rail.port + ".keep_addr_on_down") != nullptr) return;
  const auto path = [](const std::string& name) {
    return fmt::format("/proc/sys/net/ipv6/conf/{}/keep_addr_on_down", name);
  };
  const std::string now = snapshot.file(path(rail.interface)).value_or("0");
  Setting setting = file_setting("keep_addr_on_down", path(rail.interface), now, "1", SettingStep::routing);
  setting.matches = setting.matches || snapshot.file(path("all")) == "1";
  add_to_port({rail.id, rail.port, {}}, std::move(setting), plan.settings);
}

}  // namespace

void add_standby_routes(const Snapshot& snapshot, const RailRoutes& rail, RouteKeeper keeper, DevicePlan& plan) {
  std::vector<std::string> commands;
  std::vector<std::string> undo;
  if (keeper == RouteKeeper::nobody) add_standby_route_commands(snapshot, rail, commands, undo);
  const bool has_routes = !commands.empty();
  if (keeper != RouteKeeper::networkd && is_networkd_running(snapshot)) add_standby_rule_commands(rail, commands, undo);

  const auto routes = std::ranges::find(plan.settings, rail.port + ".routes", &Setting::name);
  const bool needs_upgrade = routes->matches && has_routes && !has_standby_routes(snapshot, rail) &&
                             !contains(boot_command_of(snapshot, routes->name), kStandbyInterface);
  if (commands.empty() && keeper != RouteKeeper::nobody) leave_to_manager(snapshot, *routes);
  if (!commands.empty()) {
    // The rail works without them, so a kernel that lacks a feature does not fail the apply.
    routes->command += fmt::format(" && {{ {} || echo {} >&2; }}", join(commands, " && "),
                                   shell_quote(rail.port + " may lose its routes when it is set down"));
    routes->undo = fmt::format("{} && {}", join(undo, " && "), routes->undo);
  }
  // An earlier release made the routes, and no standby.
  if (needs_upgrade)
    add_to_port({rail.id, rail.port, {}},
                {std::string(kStandbyRoutes), std::nullopt, "in table " + rail.table, false, SettingStep::routing,
                 join(commands, " && "), join(undo, " && ")},
                plan.settings);
  if (keeper == RouteKeeper::nobody && rail.address.ip.is_ipv6()) keep_ipv6_address(snapshot, rail, plan);
}

}  // namespace starctl::configure
