#include "checks/nic/rails.h"
#include "configure/host_network.h"
#include "core/escape.h"
#include "core/text.h"
#include "devices/host/network/ip_settings.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

constexpr int kFirstTable = 1001;  // each rail gets the first unused routing table number from here up

struct PlannedRail {
  ManagedPort port;
  Interface interface;  // with its planned address
  std::optional<IpAddress> gateway{};
  bool is_new = false;  // it does not have that address yet
};

// If the cable sheet has no address for the port, starctl manages its routing only if the host names a profile.
std::optional<PlannedRail> rail_at(const Snapshot& snapshot, ManagedPort port) {
  const Inventory& inventory = snapshot.inventory();
  auto address = inventory[port.id].address;
  const Interface* own = find_interface(inventory, port.id, snapshot.facts());
  const std::string* bond = bond_of(snapshot, port);
  if (bond != nullptr) {
    address = address_of_bond(snapshot, *bond);
    port.name = *bond;
    port.now = interface_named(snapshot, *bond);
  }
  if (!address && port.now.state == LinkState::disabled) return std::nullopt;
  const auto now = address ? addresses_like(port.now, address->ip) : port.now.addresses;
  const auto present = std::ranges::find_if(now, [&](const InterfaceAddress& each) {
    return address ? each == *address || (!address->has_prefix() && each.ip == address->ip)
                   : snapshot.profile().is_named();
  });
  const bool is_new = present == now.end();
  if (!is_new) address = *present;
  if (!address || own == nullptr || !address->has_prefix()) return std::nullopt;
  const auto& far = inventory[peer_of(port.id)].address;
  const bool is_far_on_link = far && address->contains(far->ip);
  Interface interface { .name = port.now.name, .master = bond != nullptr ? "" : own->master };
  add_address(to_string(*address), interface);
  if (!interface.has_address()) return std::nullopt;
  return PlannedRail{std::move(port), std::move(interface), is_far_on_link ? far->ip : point_to_point_peer(*address),
                     is_new};
}

const RoutingRule* rule_of(const PlannedRail& rail, const RoutingTables& tables) {
  const auto rule = std::ranges::find_if(
      tables.rules, [&](const RoutingRule& each) { return checks::rule_takes(each, rail.interface); });
  return rule == tables.rules.end() ? nullptr : &*rule;
}

std::string table_for(const PlannedRail& rail, const RoutingTables& tables, std::set<std::string>& used_tables) {
  if (const RoutingRule* rule = rule_of(rail, tables)) return rule->table;
  int number = kFirstTable;
  while (!used_tables.insert(fmt::to_string(number)).second) ++number;
  return fmt::to_string(number);
}

Setting routes_of(const PlannedRail& rail, const std::vector<const Interface*>& rails, const RoutingTables& tables,
                  const std::string& table) {
  const InterfaceAddress address = all_addresses(rail.interface).front();
  const char* ip = ip_command(address.ip);
  const bool has_rule = rule_of(rail, tables) != nullptr;
  const std::string where = fmt::format(" dev {} table {}", shell_quote(rail.interface.name), shell_quote(table));
  const std::string selector = fmt::format("from {} table {}", to_string(address.ip), shell_quote(table));
  const std::string rule_exists = fmt::format("{} rule list {} | grep -q .", ip, selector);

  Setting setting{.name = "routes", .to = "a table of its own", .step = SettingStep::routing};
  const std::string wrong = checks::misrouting_of(tables, rail.interface, rails);
  setting.matches = wrong.empty() && !rail.is_new;
  if (!rail.is_new) setting.from = wrong.empty() ? "a route of its own" : wrong;
  setting.command = fmt::format("{} route replace {}{}", ip, to_string(network_of(address)), where);
  if (rail.gateway)
    setting.command += fmt::format(" && {} route replace default via {}{}", ip, to_string(*rail.gateway), where);
  setting.command += fmt::format(" && {{ {} || {} rule add {}; }}", rule_exists, ip, selector);
  setting.undo = fmt::format("{{ {} route flush{} 2>/dev/null || true; }}", ip, where);
  if (!has_rule) setting.undo += fmt::format(" && {{ ! {} || {} rule del {}; }}", rule_exists, ip, selector);
  const bool is_shared = std::ranges::any_of(tables.routes, [&](const Route& route) {
    return route.table == table && route.interface != rail.interface.name && route.interface != kStandbyInterface;
  });
  if (is_shared) setting.obstacle = fmt::format("its rule leads to table {}, which other interfaces use", table);
  return setting;
}

void add_filters(const Snapshot& snapshot, const PlannedRail& rail, const std::vector<const Interface*>& rails,
                 std::vector<Setting>& settings) {
  const auto path = [](const std::string& interface, const char* key) {
    return fmt::format("/proc/sys/net/ipv4/conf/{}/{}", interface, key);
  };
  const auto applied = [&](const char* key) {  // as in Linux: the larger of `all` and the interface's value
    const auto number = [&](const std::string& interface) {
      return parse_number<int>(snapshot.file(path(interface, key)).value_or("")).value_or(0);
    };
    return std::max(number("all"), number(rail.interface.name));
  };
  const Ipv4Settings now{applied("rp_filter"), applied("arp_ignore"), applied("arp_announce"), applied("arp_filter")};
  const bool is_arp_correct =
      checks::answers_for_its_own(now) || (!rail.is_new && !checks::shares_subnet(rail.interface, rails));
  for (const auto& [key, value, is_correct] : {std::tuple("rp_filter", "2", now.rp_filter != 1),
                                               {"arp_ignore", "1", is_arp_correct || now.arp_ignore == 2},
                                               {"arp_announce", "2", is_arp_correct}}) {
    const std::string file = path(rail.interface.name, key);
    // A bond that does not exist yet will start with the default values.
    const std::string value_now = snapshot.file(file).value_or(snapshot.file(path("default", key)).value_or("0"));
    Setting setting = file_setting(key, file, value_now, value, SettingStep::routing);
    setting.matches = setting.matches || is_correct;
    add_to_port(rail.port, std::move(setting), settings);
  }
}

void add_routes(const Snapshot& snapshot, const PlannedRail& rail, Setting setting, const std::string& table,
                std::vector<RailRoutes>& own_routes, DevicePlan& plan) {
  add_to_port(rail.port, std::move(setting), plan.settings);
  const Setting& added = plan.settings.back();
  if (added.obstacle.empty() && (!added.matches || !boot_command_of(snapshot, added.name).empty()))
    own_routes.push_back({rail.port.id, rail.port.name, rail.interface.name, all_addresses(rail.interface).front(),
                          rail.gateway, table});
}

}  // namespace

std::string rail_steps() {
  return R"(step ip.rules ip -json -4 rule
step ip.routes ip -json -4 route show table all
step ip6.rules ip -json -6 rule
step ip6.routes ip -json -6 route show table all
)";
}

std::vector<RailRoutes> add_rails(const Snapshot& snapshot, DevicePlan& plan) {
  std::vector<RailRoutes> own_routes;
  if (snapshot.profile().nic.rail_routing != true) return own_routes;
  std::map<PlaneId, std::map<std::string, PlannedRail>> planes;
  for (const ManagedPort& port : managed_ports(snapshot)) {
    if (auto rail = rail_at(snapshot, port))
      planes[snapshot.inventory()[cable_of(port.id)].plane].try_emplace(rail->port.name, *rail);
  }
  std::set<std::string> used_tables;
  for (const auto& [plane, rails] : planes) {
    std::vector<const Interface*> interfaces;
    for (const auto& [name, rail] : rails) interfaces.push_back(&rail.interface);
    const bool is_ipv6 = interfaces.front()->addresses.empty();
    const auto tables = read_routing_tables(snapshot.answers, is_ipv6 ? "ip6" : "ip");
    if (!tables) {
      plan.gaps.push_back("routing tables: " + tables.error().message);
      break;
    }
    for (const RoutingRule& rule : tables->rules) used_tables.insert(rule.table);
    for (const Route& route : tables->routes) used_tables.insert(route.table);
    for (const auto& [name, rail] : rails) {
      if (rails.size() > 1 || (rail.gateway && snapshot.inventory()[rail.port.id].address)) {
        const std::string table = table_for(rail, *tables, used_tables);
        add_routes(snapshot, rail, routes_of(rail, interfaces, *tables, table), table, own_routes, plan);
      }
      if (rails.size() > 1 && !is_ipv6) add_filters(snapshot, rail, interfaces, plan.settings);
    }
  }
  return own_routes;
}

}  // namespace starctl::configure
