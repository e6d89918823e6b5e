#include "configure/bond_settings.h"

#include "configure/port_settings.h"
#include "core/escape.h"
#include "core/text.h"

namespace starctl::configure {
namespace {

std::set<InterfaceAddress> addresses_of_legs(const Subject& subject, const std::vector<std::string>& legs) {
  std::set<InterfaceAddress> addresses;
  for (const auto& leg : legs) {
    const auto port = subject.inventory().find_port(subject.id, leg);
    if (const auto address = port ? subject.inventory()[*port].address : std::nullopt) addresses.insert(*address);
  }
  return addresses;
}

Setting legs_setting(const Subject& subject, const std::string& bond, const std::vector<ManagedPort>& legs) {
  const std::string name = shell_quote(bond);
  const bool exists = interface_named(subject, bond).mtu.has_value();
  Setting setting{.name = "legs", .step = SettingStep::addresses};
  std::vector<std::string> commands = {
      fmt::format("{{ [ -e /sys/class/net/{} ] || ip link add name {} type bond mode 802.3ad miimon 100 "
                  "xmit_hash_policy layer3+4; }}",
                  name, name)};
  std::vector<std::string> undo;
  std::vector<std::string> wanted;
  std::vector<std::string> joined;
  for (const ManagedPort& leg : legs) {
    const Interface* now = find_interface(subject.inventory(), leg.id, subject.facts());
    const std::string link = "ip link set dev " + shell_quote(leg.now.name);
    wanted.push_back(leg.name);
    commands.push_back(fmt::format("{{ [ -e /sys/class/net/{}/lower_{} ] || {{ {} down && {} master {}; }}; }}", name,
                                   shell_quote(leg.now.name), link, link, name));
    if (now != nullptr && now->master == bond) {
      joined.push_back(leg.name);
      continue;
    }
    undo.push_back(fmt::format("{} nomaster && {} up", link, link));
    if (now == nullptr || !now->master.empty() || !now->addresses.empty())
      setting.obstacle = leg.name + " is missing, has an address, or belongs to another interface";
  }
  commands.push_back(fmt::format("ip link set dev {} up", name));
  if (!exists) undo.push_back(fmt::format("{{ [ ! -e /sys/class/net/{} ] || ip link del dev {}; }}", name, name));
  if (exists) setting.from = join(joined, " ");
  setting.to = join(wanted, " ");
  setting.holds = joined == wanted;
  setting.command = join(commands, " && ");
  setting.undo = join(undo, " && ");
  return setting;
}

void add_bond(const Subject& subject, const std::string& bond, const std::vector<ManagedPort>& legs,
              std::vector<Setting>& settings) {
  ManagedPort whole{legs.front().id, bond, interface_named(subject, bond)};
  for (const ManagedPort& leg : legs) {
    if (!leg.obstacle.empty()) whole.obstacle = leg.obstacle;
  }
  add_on(whole, legs_setting(subject, bond, legs), settings);
  if (!settings.back().holds) whole.obstacle = settings.back().obstacle;
  if (const auto mtu = subject.inventory().plane_of(whole.id).mtu) {
    const std::string set = fmt::format("ip link set dev {} mtu ", shell_quote(bond));
    const auto before = whole.now.mtu ? std::optional(fmt::to_string(*whole.now.mtu)) : std::nullopt;
    add_on(whole,
           {"mtu", before, fmt::to_string(*mtu), whole.now.mtu == *mtu, SettingStep::addresses,
            fmt::format("{}{}", set, *mtu), before ? set + *before : "true"},
           settings);
  }
  if (const auto address = address_of_bond(subject, bond))
    add_on(whole, on_linux_interface(subject, address_want(*address, whole.now.addresses), whole.now), settings);
}

}  // namespace

const std::string* bond_of(const Subject& subject, const ManagedPort& port) {
  for (const auto& [bond, legs] : subject.device().bonds) {
    if (std::count(legs.begin(), legs.end(), port.name) > 0 && addresses_of_legs(subject, legs).size() < 2)
      return &bond;
  }
  return nullptr;
}

std::optional<InterfaceAddress> address_of_bond(const Subject& subject, const std::string& bond) {
  const auto addresses = addresses_of_legs(subject, subject.device().bonds.at(bond));
  return addresses.empty() ? std::nullopt : std::optional(*addresses.begin());
}

LinkPort interface_named(const Subject& subject, const std::string& name) {
  for (const Interface& each : subject.facts().interfaces.or_empty()) {
    if (each.name == name) return {.name = name, .state = each.state, .mtu = each.mtu, .addresses = each.addresses};
  }
  return {name};
}

void add_bonds(const Subject& subject, std::vector<Setting>& settings) {
  std::map<std::string, std::vector<ManagedPort>> bonds;
  for (const ManagedPort& port : managed_ports(subject)) {
    if (const std::string* bond = bond_of(subject, port)) bonds[*bond].push_back(port);
  }
  for (const auto& [bond, legs] : bonds) add_bond(subject, bond, legs, settings);
}

}  // namespace starctl::configure
