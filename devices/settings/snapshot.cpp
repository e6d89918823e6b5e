#include "devices/settings/snapshot.h"

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

LinkPort port_as_read(const Snapshot& snapshot, PortId port) {
  const Interface* interface = find_interface(snapshot.inventory(), port, snapshot.facts());
  if (interface == nullptr) return {};
  if (const PortTable* table = port_table_of(snapshot.facts()))
    return table->find(interface->name) != nullptr ? *table->find(interface->name) : LinkPort{};
  return {.name = interface->name,
          .pci_address = interface->pci_address,
          .state = interface->state,
          .mtu = interface->mtu,
          .addresses = interface->addresses,
          .ipv6_addresses = interface->ipv6_addresses,
          .is_virtual = interface->pci_address.empty()};
}

bool is_managed(const Snapshot& snapshot, PortId port) {
  const PlaneId plane = snapshot.inventory()[cable_of(port)].plane;
  return snapshot.inventory()[plane].transport != Transport::infiniband &&
         snapshot.intent.only_plane.value_or(plane) == plane && !snapshot.intent.isolated.contains(cable_of(port));
}

std::set<InterfaceAddress> member_addresses(const Snapshot& snapshot, const std::vector<std::string>& members) {
  std::set<InterfaceAddress> addresses;
  for (const auto& member : members) {
    const auto port = snapshot.inventory().find_port(snapshot.id, member);
    if (const auto address = port ? snapshot.inventory()[*port].address : std::nullopt) addresses.insert(*address);
  }
  return addresses;
}

std::string obstacle_at(const Snapshot& snapshot, const LinkPort& port) {
  if (!snapshot.access) return "the port that carries starctl's own login could not be determined";
  return snapshot.access->contains(port.name) ? "the port carries starctl's own login or a mounted file system" : "";
}

}  // namespace

Intent::Intent(const Inventory& plan, const Profiles& all_profiles, std::set<CableId> isolated_cables)
    : inventory(plan),
      profiles(all_profiles),
      isolated(std::move(isolated_cables)),
      pfc_priorities(plan.planes().size()),
      families(plan.planes().size()) {
  std::map<std::pair<PlaneId, Asn>, DeviceId> leaves;
  for (std::size_t i = 0; i < plan.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const PlaneId plane = plan[cable_of(port)].plane;
    if (const auto& address = plan[port].address) families[index_of(plane)].insert(family_of(address->ip));
    if (!plan.owner(port).is_host()) continue;
    if (pfc_priorities[index_of(plane)].empty())
      pfc_priorities[index_of(plane)] = profiles.at(plan.owner(port).profile).nic.pfc_priorities;
    const DeviceId leaf = plan.device_at(peer_of(port));
    const auto asn = plan[leaf].asn;
    const DeviceId first = asn ? leaves.try_emplace({plane, *asn}, leaf).first->second : leaf;
    if (first != leaf) duplicate_asns.insert({{leaf, first}, {first, leaf}});
  }
}

std::string Snapshot::answer(const std::string& step) const {
  const auto output = output_of(answers, step);
  return output ? std::string(*output) : "";
}

std::optional<std::string> Snapshot::file(const std::string& path) const {
  const auto found = files.find(path);
  return found == files.end() ? std::nullopt : std::optional(found->second);
}

std::vector<ManagedPort> managed_ports(const Snapshot& snapshot) {
  const Inventory& inventory = snapshot.inventory();
  std::vector<ManagedPort> ports;
  for (const PortId port : inventory.ports_of(snapshot.id)) {
    if (!is_managed(snapshot, port)) continue;
    LinkPort now = port_as_read(snapshot, port);
    std::string obstacle = obstacle_at(snapshot, now);
    ports.push_back({port, inventory[port].name, std::move(now), std::move(obstacle)});
  }
  return ports;
}

const std::string* bond_of(const Snapshot& snapshot, const ManagedPort& port) {
  for (const auto& [bond, members] : snapshot.device().bonds) {
    if (std::ranges::count(members, port.name) > 0 && member_addresses(snapshot, members).size() < 2) return &bond;
  }
  return nullptr;
}

std::optional<InterfaceAddress> address_of_bond(const Snapshot& snapshot, const std::string& bond) {
  const auto addresses = member_addresses(snapshot, snapshot.device().bonds.at(bond));
  return addresses.empty() ? std::nullopt : std::optional(*addresses.begin());
}

LinkPort interface_named(const Snapshot& snapshot, const std::string& name) {
  for (const Interface& each : snapshot.facts().interfaces.or_empty()) {
    if (each.name == name)
      return {.name = name,
              .state = each.state,
              .mtu = each.mtu,
              .addresses = each.addresses,
              .ipv6_addresses = each.ipv6_addresses};
  }
  return {name};
}

void add_to_port(const ManagedPort& port, Setting setting, std::vector<Setting>& settings) {
  setting.name = fmt::format("{}.{}", port.name, setting.name);
  setting.port = port.id;
  if (!port.obstacle.empty()) setting.obstacle = port.obstacle;
  settings.push_back(std::move(setting));
}

void add_breakout(const Snapshot& snapshot, const std::function<bool(const std::string& port)>& is_in_cage,
                  Setting setting, std::vector<Setting>& settings) {
  for (const PortId port : snapshot.inventory().ports_of(snapshot.id)) {
    if (!is_managed(snapshot, port) &&
        (is_in_cage(snapshot.inventory()[port].name) || is_in_cage(port_as_read(snapshot, port).name)))
      return;
  }
  if (!snapshot.access || std::ranges::any_of(*snapshot.access, is_in_cage))
    setting.obstacle = "it may carry starctl's own login";
  settings.push_back(std::move(setting));
}

Setting file_setting(std::string name, const std::string& path, const std::string& now, const std::string& value,
                     SettingStep step) {
  const auto write = [&](const std::string& text) {
    return fmt::format("echo {} >{}", shell_quote(text), shell_quote(path));
  };
  return {std::move(name), now, value, now == value, step, write(value), write(now)};
}

std::optional<Setting> file_setting(const Snapshot& snapshot, std::string name, const std::string& path,
                                    const std::string& value, SettingStep step) {
  const auto now = snapshot.file(path);
  return now ? std::optional(file_setting(std::move(name), path, *now, value, step)) : std::nullopt;
}

std::string script_command(std::string_view script) {
  auto lines = split_lines(script);
  std::erase_if(lines, [](std::string_view line) { return line.starts_with('#'); });
  return fmt::format("sh -c {} sh", shell_quote(join({lines.begin(), lines.end()}, "\n")));
}

std::optional<std::string> addresses_text(const std::vector<InterfaceAddress>& addresses) {
  std::string text;
  for (const InterfaceAddress& each : addresses) text += " " + to_string(each);
  return text.empty() ? std::nullopt : std::optional(text.substr(1));
}

}  // namespace starctl::configure
