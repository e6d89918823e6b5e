#include "configure/subject.h"

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"

namespace starctl::configure {
namespace {

LinkPort port_as_read(const Subject& subject, PortId port) {
  const Interface* interface = find_interface(subject.inventory(), port, subject.facts());
  if (interface == nullptr) return {};
  if (const PortTable* table = port_table_of(subject.facts()))
    return table->find(interface->name) != nullptr ? *table->find(interface->name) : LinkPort{};
  return {.name = interface->name,
          .pci_address = interface->pci_address,
          .state = interface->state,
          .mtu = interface->mtu,
          .addresses = interface->addresses,
          .is_virtual = interface->pci_address.empty()};
}

bool is_managed(const Subject& subject, PortId port) {
  const PlaneId plane = subject.inventory()[cable_of(port)].plane;
  return subject.inventory()[plane].transport != Transport::infiniband &&
         subject.intent.only_plane.value_or(plane) == plane && !subject.intent.isolated.contains(cable_of(port));
}

std::string obstacle_at(const Subject& subject, const LinkPort& port) {
  if (!subject.access) return "it is not known which port carries starctl's login";
  return subject.access->contains(port.name) ? "the port carries starctl's own login, or a mounted file system" : "";
}

}  // namespace

Intent::Intent(const Inventory& plan, const Profiles& all_profiles, std::set<CableId> isolated_cables)
    : inventory(plan),
      profiles(all_profiles),
      isolated(std::move(isolated_cables)),
      stated_priorities(plan.planes().size()) {
  std::map<std::pair<PlaneId, Asn>, DeviceId> leaves;
  for (std::size_t i = 0; i < plan.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (!plan.owner(port).is_host()) continue;
    const PlaneId plane = plan[cable_of(port)].plane;
    if (stated_priorities[index_of(plane)].empty())
      stated_priorities[index_of(plane)] = profiles.at(plan.owner(port).profile).nic.pfc_priorities;
    const DeviceId leaf = plan.device_at(peer_of(port));
    const auto asn = plan[leaf].asn;
    const DeviceId first = asn ? leaves.try_emplace({plane, *asn}, leaf).first->second : leaf;
    if (first != leaf) asn_twins.insert({{leaf, first}, {first, leaf}});
  }
}

std::uint64_t Intent::priority_of(PlaneId plane) const {
  const Priorities& stated = stated_priorities[index_of(plane)];
  return stated.empty() ? Plane::kUsualPriority : stated.front();
}

std::string Subject::answer(const std::string& step) const {
  const auto output = output_of(answers, step);
  return output ? std::string(*output) : "";
}

std::optional<std::string> Subject::file(const std::string& path) const {
  const auto found = files.find(path);
  return found == files.end() ? std::nullopt : std::optional(found->second);
}

bool Subject::was_applied(const std::string& setting) const {
  return std::any_of(applied.begin(), applied.end(), [&](const Setting& each) { return each.name == setting; });
}

std::vector<ManagedPort> managed_ports(const Subject& subject) {
  const Inventory& inventory = subject.inventory();
  std::vector<ManagedPort> ports;
  for (const PortId port : inventory.ports_of(subject.id)) {
    if (!is_managed(subject, port)) continue;
    LinkPort now = port_as_read(subject, port);
    std::string obstacle = obstacle_at(subject, now);
    ports.push_back({port, inventory[port].name, std::move(now), std::move(obstacle)});
  }
  return ports;
}

void add_on(const ManagedPort& port, Setting setting, std::vector<Setting>& settings) {
  setting.name = fmt::format("{}.{}", port.name, setting.name);
  setting.port = port.id;
  if (!port.obstacle.empty()) setting.obstacle = port.obstacle;
  settings.push_back(std::move(setting));
}

void add_on_cage(const Subject& subject, const std::function<bool(const std::string& port)>& is_in_cage,
                 Setting setting, std::vector<Setting>& settings) {
  for (const PortId port : subject.inventory().ports_of(subject.id)) {
    if (!is_managed(subject, port) &&
        (is_in_cage(subject.inventory()[port].name) || is_in_cage(port_as_read(subject, port).name)))
      return;
  }
  if (!subject.access || std::any_of(subject.access->begin(), subject.access->end(), is_in_cage))
    setting.obstacle = "it may carry starctl's own login";
  settings.push_back(std::move(setting));
}

std::optional<Setting> file_setting(const Subject& subject, std::string name, const std::string& path,
                                    const std::string& value, SettingStep step) {
  const auto now = subject.file(path);
  if (!now) return std::nullopt;
  const auto write = [&](const std::string& text) {
    return fmt::format("echo {} >{}", shell_quote(text), shell_quote(path));
  };
  return Setting{std::move(name), now, value, now == value, step, write(value), write(*now)};
}

std::string await_command(const std::string& condition) {
  return fmt::format("(n=0; until {}; do [ $((n += 1)) -lt 60 ] || exit 1; sleep 1; done)", condition);
}

InterfaceAddress network_of(InterfaceAddress address) {
  const unsigned host_bits = 32U - address.prefix;
  return {{static_cast<std::uint32_t>(std::uint64_t{address.ip.bits} >> host_bits << host_bits)}, address.prefix};
}

}  // namespace starctl::configure
