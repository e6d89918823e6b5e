#include "devices/host/network/ip_settings.h"

#include <algorithm>

#include "devices/parsing/captured_items.h"
#include "devices/parsing/outline.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl {
namespace {

Result<std::map<std::string, Ipv4Settings>> ipv4_settings_in(const Captured& item) {
  auto entries = entries_under("/proc/sys/net/ipv4/conf/", {&item});
  const Attributes all = entries["all"];  // an interface's own value counts unless the one in conf/all is higher
  if (!all.has("rp_filter")) return Error{"/proc/sys/net/ipv4 is unreadable"};
  std::map<std::string, Ipv4Settings> settings;
  for (const auto& [name, own] : entries) {
    const auto effective = [&, &files = own](const char* key) {
      return std::max(parse_number<int>(all[key]).value_or(0), parse_number<int>(files[key]).value_or(0));
    };
    settings[std::string(name)] = {effective("rp_filter"), effective("arp_ignore"), effective("arp_announce"),
                                   effective("arp_filter")};
  }
  return settings;
}

Result<std::vector<Bond>> bonds_in(const Captured& item) {
  std::vector<Bond> bonds;
  for (const CapturedFile& file : item.files) {
    if (!file.error.empty()) return Error{file.error};
    Bond& bond = bonds.emplace_back(Bond{base_name(file.path)});
    const auto lines = outline_of(file.content);
    for (const Outline member :
         Outline(lines).sections([](const OutlineLine& line) { return line.key == "Slave Interface"; })) {
      const auto megabits = leading_count(member[{"Speed"}]);
      bond.members.push_back({std::string(member.front().value), member[{"MII Status"}] == "up",
                              megabits ? std::optional(Speed{*megabits}) : std::nullopt,
                              std::string(member[{"Aggregator ID"}])});
    }
  }
  return bonds;
}

}  // namespace

Result<RoutingTables> read_routing_tables(const std::vector<Captured>& items, const std::string& group) {
  const auto rules = json_of(items, group + ".rules");
  const auto routes = json_of(items, group + ".routes");
  if (!rules || !routes) return (rules ? routes : rules).error();
  RoutingTables tables;
  for (const FactTree& rule : rules->children) {
    const auto source =
        fmt::format("{}{}{}", rule["src"].text, rule["srclen"].exists() ? "/" : "", rule["srclen"].text);
    tables.rules.push_back({parse_interface_address(source), rule["oif"].text, rule["table"].text});
  }
  for (const FactTree& route : routes->children) {
    const std::string table = route["table"].exists() ? route["table"].text : "main";
    if (route["type"].exists()) continue;            // local, broadcast, unreachable
    if (route["dst"].text == "fe80::/64") continue;  // every IPv6 interface has it
    if (route["dev"].exists()) tables.routes.push_back({table, route["dst"].text, route["dev"].text});
    for (const FactTree& hop : route["nexthops"].children)
      tables.routes.push_back({table, route["dst"].text, hop["dev"].text});
  }
  return tables;
}

void add_ip_items(std::vector<CaptureItem>& items) {
  items.push_back({"ip.rules", Source::command, {"ip", "-json", "-4", "rule"}});
  items.push_back({"ip.routes", Source::command, {"ip", "-json", "-4", "route", "show", "table", "all"}});
  items.push_back({"ip.settings", Source::files,
                   under("/proc/sys/net/ipv4/conf/*/", {"rp_filter", "arp_ignore", "arp_announce", "arp_filter"})});
  items.push_back({"bonds", Source::files, {"/proc/net/bonding/*"}});
}

void read_ip_settings(const std::vector<Captured>& items, DeviceFacts& facts) {
  facts.routing = read_routing_tables(items);
  facts.ipv4_settings = parse_item(items, "ip.settings", ipv4_settings_in);
  facts.bonds = parse_item(items, "bonds", bonds_in);
}

}  // namespace starctl
