#include "configure/host_network.h"
#include "core/escape.h"
#include "core/text.h"
#include "devices/linux/linux_configuration.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

Setting members_setting(const Snapshot& snapshot, const std::string& bond, const std::vector<ManagedPort>& members) {
  const std::string name = shell_quote(bond);
  const bool exists = interface_named(snapshot, bond).mtu.has_value();
  Setting setting{.name = "legs", .step = SettingStep::addresses};
  std::vector<std::string> commands = {
      fmt::format("{{ [ -e /sys/class/net/{} ] || ip link add name {} type bond mode 802.3ad miimon 100 "
                  "xmit_hash_policy layer3+4; }}",
                  name, name)};
  std::vector<std::string> undo;
  std::vector<std::string> wanted;
  std::vector<std::string> joined;
  for (const ManagedPort& member : members) {
    const Interface* now = find_interface(snapshot.inventory(), member.id, snapshot.facts());
    const std::string link = "ip link set dev " + shell_quote(member.now.name);
    wanted.push_back(member.name);
    commands.push_back(fmt::format("{{ [ -e /sys/class/net/{}/lower_{} ] || {{ {} down && {} master {}; }}; }}", name,
                                   shell_quote(member.now.name), link, link, name));
    if (now != nullptr && now->master == bond) {
      joined.push_back(member.name);
      continue;
    }
    undo.push_back(fmt::format("{} nomaster && {} up", link, link));
    if (now == nullptr || !now->master.empty() || !now->addresses.empty())
      setting.obstacle = member.name + " is missing, has an address, or belongs to another interface";
  }
  commands.push_back(fmt::format("ip link set dev {} up", name));
  if (!exists) undo.push_back(fmt::format("{{ [ ! -e /sys/class/net/{} ] || ip link del dev {}; }}", name, name));
  if (exists) setting.from = join(joined, " ");
  setting.to = join(wanted, " ");
  setting.matches = joined == wanted;
  setting.command = join(commands, " && ");
  setting.undo = join(undo, " && ");
  return setting;
}

void add_bond(const Snapshot& snapshot, const std::string& bond, const std::vector<ManagedPort>& members,
              std::vector<Setting>& settings) {
  ManagedPort whole{members.front().id, bond, interface_named(snapshot, bond)};
  for (const ManagedPort& member : members) {
    if (!member.obstacle.empty()) whole.obstacle = member.obstacle;
  }
  add_to_port(whole, members_setting(snapshot, bond, members), settings);
  if (!settings.back().matches) whole.obstacle = settings.back().obstacle;
  if (const auto mtu = snapshot.inventory().plane_of(whole.id).mtu) {
    const std::string set = fmt::format("ip link set dev {} mtu ", shell_quote(bond));
    const auto before = whole.now.mtu ? std::optional(fmt::to_string(*whole.now.mtu)) : std::nullopt;
    add_to_port(whole,
                {"mtu", before, fmt::to_string(*mtu), whole.now.mtu == *mtu, SettingStep::addresses,
                 fmt::format("{}{}", set, *mtu), before ? set + *before : "true"},
                settings);
  }
  if (const auto address = address_of_bond(snapshot, bond)) {
    Setting setting = on_linux_interface(snapshot, address_setting(*address, whole.now), whole.now);
    // NetworkManager deletes a bond together with its profile, which is undone first.
    setting.undo = fmt::format("{{ [ ! -e /sys/class/net/{} ] || {{ {}; }}; }}", shell_quote(bond), setting.undo);
    add_to_port(whole, std::move(setting), settings);
  }
}

}  // namespace

void add_bonds(const Snapshot& snapshot, std::vector<Setting>& settings) {
  std::map<std::string, std::vector<ManagedPort>> bonds;
  for (const ManagedPort& port : managed_ports(snapshot)) {
    if (const std::string* bond = bond_of(snapshot, port)) bonds[*bond].push_back(port);
  }
  for (const auto& [bond, members] : bonds) add_bond(snapshot, bond, members, settings);
}

}  // namespace starctl::configure
