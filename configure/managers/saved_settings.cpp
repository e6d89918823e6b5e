#include "configure/managers/planned_links.h"
#include "core/escape.h"
#include "core/text.h"
#include "devices/linux/linux_configuration.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

// `ip` changes a port at once. The setting PORT.saved_config then adds the same values to the configuration of the
// port's network manager, unless they are there already. It is applied after those settings, and undone before them.
// It leaves the live state as it finds it, so that each of the other settings still does and undoes only its own part.
namespace starctl::embedded {
std::string_view read_network_managers_script();
}

namespace starctl::configure {
namespace {

std::string describe_link_change(const LinkChange& link) {
  const PortChange& port = link.front();
  std::vector<std::string> parts;
  std::vector<std::string> members;
  for (const PortChange& member : link) {
    if (!member.joins.empty()) members.push_back(member.name);
  }
  if (!members.empty()) parts.push_back("members " + join(members, " "));
  if (port.starts) parts.emplace_back("start at boot");
  if (port.copies) parts.emplace_back("a copy of its configuration in /run");
  if (port.mtu) parts.push_back(fmt::format("mtu {}", *port.mtu));
  if (port.address) parts.push_back("address " + to_string(*port.address));
  if (port.routes) parts.push_back("routing table " + port.routes->table);
  return join(parts, ", ");
}

Setting saved_setting(const Snapshot& snapshot, const DevicePlan& plan, const PlannedLink& planned, Backend backend,
                      const LinkChange& link) {
  const bool is_networkd = backend == Backend::networkd;
  auto commands = netplan_commands(snapshot, backend, link);
  const char* backend_name = is_networkd ? "systemd-networkd" : "NetworkManager";
  const char* manager = commands ? "netplan" : backend_name;
  if (!commands) commands = is_networkd ? networkd_commands(snapshot, link) : nm_commands(link);
  // A manager takes a bond apart when it loses its configuration, even if the bond was there first.
  const Setting* legs = usable_setting(plan, planned.port, "legs");
  if (link.front().is_new_bond() && legs != nullptr && legs->matches) commands->undo.push_back(legs->command);
  std::vector<std::string> remember = {"remember_network"};
  for (const PortChange& port : link) remember.push_back(port.name);
  const auto script = [&](const std::vector<std::string>& calls) {
    return fmt::format("{} && {{ {} ; restore_network; }}", shell_call(remember), join(calls, " && "));
  };
  return {.name = std::string(kSavedConfig),
          .to = fmt::format("{}: {}", manager, describe_link_change(link)),
          .step = SettingStep::routing,
          .command = script(commands->apply),
          .undo = script(commands->undo),
          .keeper = Persistence::itself,
          .obstacle = is_networkd ? networkd_obstacle(snapshot) : nm_obstacle(snapshot, link)};
}

void leave_port_to_manager(const Snapshot& snapshot, const ManagedPort& port, DevicePlan& plan) {
  for (Setting& setting : plan.settings) {
    const auto is = [&](const char* key) { return port_in(setting, key) == port.name; };
    if (is("legs") || is("mtu") || is("address")) leave_to_manager(snapshot, setting);
  }
}

// Until it has the new configuration, NetworkManager removes a port's addresses whenever DHCP times out. A route needs
// the address, so that is set again just before.
void set_address_before_routes(const ManagedPort& port, DevicePlan& plan) {
  const Setting* address = usable_setting(plan, port, "address");
  const auto routes = std::ranges::find(plan.settings, port.name + ".routes", &Setting::name);
  if (address != nullptr && routes != plan.settings.end() && routes->is_due())
    routes->command = fmt::format("{} && {}", address->command, routes->command);
}

// A manager may make a bond anew, so it comes before the port's kernel settings, which follow its routes.
void insert_saved(const ManagedPort& port, Setting setting, DevicePlan& plan) {
  std::vector<Setting> named;
  add_to_port(port, std::move(setting), named);
  const auto routes = std::ranges::find(plan.settings, port.name + ".routes", &Setting::name);
  plan.settings.insert(routes == plan.settings.end() ? routes : std::next(routes), named.front());
}

// Adds the setting of one port or bond, if it needs one. Returns who will keep its routes.
RouteKeeper add_saved_link(const Snapshot& snapshot, const PlannedLink& planned, const RailRoutes* routes,
                           DevicePlan& plan) {
  const LinkChange link = missing_from_saved(snapshot, plan, planned, routes);
  const bool is_saved = std::ranges::all_of(link, &PortChange::is_empty);
  const auto manager = manager_of(snapshot, plan, planned, link);
  if (!manager && !is_saved)
    insert_saved(planned.port,
                 {.name = std::string(kSavedConfig),
                  .to = describe_link_change(link),
                  .step = SettingStep::routing,
                  .obstacle = manager.error().message},
                 plan);
  if (has_address_of_unknown_origin(snapshot, plan, planned, link))
    plan.notes.push_back(planned.port.name + " has its address, but no network manager or starctl sets it at boot");
  const auto backend = manager ? *manager : std::nullopt;
  if (!backend) return RouteKeeper::nobody;
  if (!is_saved) {
    Setting setting = saved_setting(snapshot, plan, planned, *backend, link);
    const bool is_blocked = !setting.obstacle.empty();
    insert_saved(planned.port, std::move(setting), plan);
    if (is_blocked) return RouteKeeper::nobody;
    if (*backend == Backend::network_manager) set_address_before_routes(planned.port, plan);
  }
  leave_port_to_manager(snapshot, planned.port, plan);
  if (routes == nullptr || !(link.front().routes || has_saved_routes(link.front(), *routes)))
    return RouteKeeper::nobody;
  return *backend == Backend::networkd ? RouteKeeper::networkd : RouteKeeper::network_manager;
}

std::optional<Error> why_managers_unread(const Snapshot& snapshot) {
  for (const Captured& item : snapshot.answers) {
    if (!starts_with_any(item.name, {"networkd ", "own /", "nm devices", "nm files", "nm profiles"})) continue;
    if (const auto output = output_of(item); !output) return output.error();
  }
  return std::nullopt;
}

void add_unsaved_trials(const Snapshot& snapshot, DevicePlan& plan) {
  const std::string files = snapshot.answer("unsaved trials");
  for (const auto file : split_lines(trim(files)))
    plan.gaps.push_back(
        fmt::format("{} could not be saved, and a reboot would discard it; roll back, and apply again", file));
}

// Whether the files and profiles that a command writes are as it wrote them.
bool is_as_written(const Snapshot& snapshot, const std::string& command) {
  const auto words = shell_words_of(command);
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    const std::string& name = words[i + 1];
    if (words[i] == "set_networkd_file" && own_file(snapshot, networkd_file_path(name)) != words[i + 2]) return false;
    if (words[i] == "set_netplan_file" && own_file(snapshot, netplan_file_path(name)) != words[i + 2]) return false;
    if (words[i] == "set_nm_profile" && !output_of(snapshot.answers, "nm unedited " + name)) return false;
    if (words[i] == "remove_nm_profile" &&
        contains(snapshot.answer("nm profiles"), fmt::format("connection.id:{}\n", name)))
      return false;
  }
  return true;
}

}  // namespace

std::string shell_call(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  quoted.reserve(words.size());
  for (const auto& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

std::string own_file(const Snapshot& snapshot, const std::string& path) {
  return std::string(trim(snapshot.answer("own " + path)));
}

std::string boot_command_of(const Snapshot& snapshot, const std::string& setting) {
  const std::string lines = fmt::format("\n{}\n", snapshot.answer("boot settings"));
  const std::string start = fmt::format("\nsetting {} ", shell_quote(setting));
  const auto last = lines.rfind(start);
  return last == std::string::npos ? "" : std::string(text_between(std::string_view(lines).substr(last), start, "\n"));
}

// The first step of a bring-up ends before the manager's turn. And only a later boot script can correct an earlier one.
void leave_to_manager(const Snapshot& snapshot, Setting& setting) {
  if (setting.is_due() && !snapshot.intent.enables_ports && boot_command_of(snapshot, setting.name).empty())
    setting.keeper = Persistence::itself;
}

std::string network_manager_steps(const Snapshot& snapshot) {
  std::vector<std::string> call = {"manager_steps"};
  for (const PlannedLink& link : planned_links(snapshot)) {
    call.push_back(link.port.now.name);
    for (const ManagedPort& member : link.members) call.push_back(member.now.name);
  }
  return fmt::format("{}{}\n", embedded::read_network_managers_script(), shell_call(call));
}

std::map<std::string, RouteKeeper> add_saved_settings(const Snapshot& snapshot, const std::vector<RailRoutes>& rails,
                                                      DevicePlan& plan) {
  std::map<std::string, RouteKeeper> keepers;
  const auto links = planned_links(snapshot);
  if (const auto unread = links.empty() ? std::nullopt : why_managers_unread(snapshot)) {
    plan.gaps.push_back("the network manager's configuration: " + unread->message);
    return keepers;
  }
  add_unsaved_trials(snapshot, plan);
  for (const PlannedLink& planned : links) {
    if (!planned.members.empty() && usable_setting(plan, planned.port, "legs") == nullptr) continue;
    const auto rail = std::ranges::find(rails, planned.port.name, &RailRoutes::port);
    const RouteKeeper keeper = add_saved_link(snapshot, planned, rail == rails.end() ? nullptr : &*rail, plan);
    if (keeper != RouteKeeper::nobody) keepers[planned.port.name] = keeper;
  }
  return keepers;
}

// If the port's address or bond must stay for somebody else's route, its saved configuration must stay too.
std::optional<PresentValue> present_saved_config(const RollbackState& state, const Setting& made) {
  if (why_managers_unread(state.snapshot)) return std::nullopt;
  PresentValue present{made.to};
  if (!is_as_written(state.snapshot, made.command))
    present = is_as_written(state.snapshot, made.undo) ? PresentValue{made.from} : PresentValue{"edited", true};
  if (std::ranges::count(shell_words_of(made.undo), "reload_networkd") > 0)
    present.objection = networkd_obstacle(state.snapshot);
  RollbackState later = state;
  std::set<std::string> dependents;
  for (const char* key : {"routes", "address", "legs"}) {
    const auto live = std::ranges::find_if(
        state.snapshot.applied, [&](const Setting& each) { return port_in(each, key) == port_in(made, kSavedConfig); });
    if (live == state.snapshot.applied.end()) continue;
    later.undone.push_back(&*live);
    if (const auto value = present_on_linux(later, *live))
      dependents.insert(value->dependents.begin(), value->dependents.end());
  }
  present.dependents.assign(dependents.begin(), dependents.end());
  return present;
}

}  // namespace starctl::configure
