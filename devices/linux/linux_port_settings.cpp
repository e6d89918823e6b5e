#include "core/escape.h"
#include "core/text.h"
#include "devices/linux/linux_configuration.h"
#include "devices/linux/linux_routes.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

std::string ethtool_name(Fec fec) {
  if (fec == Fec::none) return "off";
  return fec == Fec::rs ? "rs" : "baser";
}

void add_ethtool_commands(const Snapshot& snapshot, const ManagedPort& port, PortSettings& wants) {
  const std::string name = shell_quote(port.now.name);
  if (auto& speed = wants.speed) {
    const auto fixed = [&](Speed to) { return fmt::format("ethtool -s {} autoneg off speed {}", name, to.megabits); };
    const std::string link = snapshot.answer("ethtool " + port.now.name);
    const bool was_fixed = contains(link, "Auto-negotiation: off");
    const Speed planned = snapshot.inventory().planned_speed(cable_of(port.id)).value_or(Speed{});
    speed->command = fixed(planned);
    speed->undo = was_fixed && port.now.speed ? fixed(*port.now.speed) : fmt::format("ethtool -s {} autoneg on", name);
    // The port has a fixed speed that it does not report, so a change could not be undone.
    if (was_fixed && !port.now.speed) speed->matches = true;
  }
  if (auto& fec = wants.fec) {
    const std::string wanted = ethtool_name(snapshot.inventory().plane_of(port.id).fec.value_or(Fec{}));
    const std::string before = lowercase(
        trim(text_between(snapshot.answer("ethtool --show-fec " + port.now.name), "Configured FEC encodings:", "\n")));
    fec->matches = fec->matches || before == wanted;
    fec->command = fmt::format("ethtool --set-fec {} encoding {}", name, wanted);
    fec->undo = fmt::format("ethtool --set-fec {} encoding", name);
    for (const auto word : split_words(before)) fec->undo += " " + shell_quote(word == "none" ? "off" : word);
    if (before.empty()) fec->obstacle = "ethtool does not show the port's FEC";
  }
}

// An unnumbered session runs between IPv6 link-local addresses. Linux deletes a port's other IPv6 addresses when the
// port is set down, unless it is told to keep them.
void add_ipv6_files(const Snapshot& snapshot, const ManagedPort& port, std::vector<Setting>& settings) {
  const auto& address = snapshot.inventory()[port.id].address;
  if (address ? !address->ip.is_ipv6() : !snapshot.inventory().has_planned_session(cable_of(port.id))) return;
  const auto add = [&](const char* key, const char* value) {
    if (auto setting = file_setting(snapshot, key, fmt::format("/proc/sys/net/ipv6/conf/{}/{}", port.now.name, key),
                                    value, SettingStep::ports))
      add_to_port(port, std::move(*setting), settings);
  };
  add("disable_ipv6", "0");
  if (address) add("keep_addr_on_down", "1");
}

void add_linux_port(const Snapshot& snapshot, const ManagedPort& port, const std::string& alias,
                    std::vector<Setting>& settings) {
  PortSettings wants =
      port_settings_of(snapshot, port, snapshot.device().is_host() ? std::nullopt : std::optional(alias));
  add_ethtool_commands(snapshot, port, wants);
  const auto by_ip_link = [&](std::optional<Setting>& setting, const std::string& word) {
    if (!setting) return;
    const std::string command = fmt::format("ip link set dev {} {}", shell_quote(port.now.name), word);
    setting->command = command + shell_quote(setting->to.value_or(""));
    setting->undo = command + shell_quote(setting->from.value_or(""));
  };
  by_ip_link(wants.mtu, "mtu ");
  by_ip_link(wants.description, "alias ");
  by_ip_link(wants.state, "");
  if (wants.address) wants.address = on_linux_interface(snapshot, *wants.address, port.now);
  add_ipv6_files(snapshot, port, settings);
  for (Setting& setting : wants.all()) add_to_port(port, std::move(setting), settings);
}

// After a breakout, the switch has ports such as swp1s0 instead of swp1.
void add_linux_breakouts(const Snapshot& snapshot, std::vector<Setting>& settings) {
  const PortTable* table = port_table_of(snapshot.facts());
  for (const auto& [cage, mode] : snapshot.device().breakout) {
    int parts = table->find(cage) != nullptr ? 1 : 0;
    for (int i = 0; table->find(fmt::format("{}s{}", cage, i)) != nullptr; ++i) parts = i + 1;
    const auto split_into = [&, &name = cage](int count) {
      const std::string first = shell_quote(name + "s0");
      const auto has = [&](int part) {
        return fmt::format("[ -e /sys/class/net/{} ]", shell_quote(fmt::format("{}s{}", name, part)));
      };
      const std::string join = fmt::format("{{ ! {} || devlink port unsplit {}; }}", has(0), first);
      return count == 1 ? join
                        : fmt::format("{{ {} && ! {}; }} || {{ {} && devlink port split {} count {}; }}",
                                      has(count - 1), has(count), join, shell_quote(name), count);
    };
    const int wanted = mode.front() - '0';  // a mode such as 4x100G starts with the number of ports
    Setting setting{cage + ".breakout",       counted(parts, "port"), counted(wanted, "port"), parts == wanted,
                    SettingStep::preparation, split_into(wanted),     split_into(parts)};
    if (parts == 0) setting.obstacle = "the switch has no such port";
    const auto is_in_cage = [&name = cage](const std::string& port) {
      return port == name || port.starts_with(name + "s");
    };
    add_breakout(snapshot, is_in_cage, std::move(setting), settings);
  }
}

std::string routes_step(const std::string& interface) { return "routes " + interface; }

}  // namespace

Setting on_linux_interface(const Snapshot& snapshot, Setting address, const LinkPort& now) {
  const std::string device = " dev " + shell_quote(now.name);
  const IpAddress like = parse_interface_address(address.to.value_or("")).value_or(InterfaceAddress{}).ip;
  // The plan's addresses are unique. Without `nodad`, an IPv6 address cannot be used for its first second.
  const auto add = [&](const std::string& text) {
    return fmt::format("ip address replace {}{}{}", text, device, like.is_ipv6() ? " nodad" : "");
  };
  const auto drop = [&](const std::string& text) {
    return fmt::format("{{ ! ip -o -{} address show{} | grep -qF ' {} ' || ip address del {}{}; }}",
                       like.is_ipv6() ? 6 : 4, device, text, text, device);
  };
  const std::string wanted = address.to.value_or("");
  std::vector<std::string> commands;
  std::vector<std::string> undo = {drop(wanted)};
  for (const InterfaceAddress& other : addresses_like(now, like)) {
    if (address.matches) break;
    commands.push_back(drop(to_string(other)));
    undo.push_back(add(to_string(other)));
  }
  for (const auto& route : static_routes_in(snapshot.answer(routes_step(now.name))))
    undo.push_back(fmt::format("{} route replace {}{}", ip_command(like), route, device));
  commands.push_back(add(wanted));
  address.command = join(commands, " && ");
  address.undo = join(undo, " && ");
  return address;
}

std::string linux_port_steps(const Snapshot& snapshot) {
  std::string steps = "step links ip -json link\n";
  for (const ManagedPort& port : managed_ports(snapshot)) {
    if (port.now.name.empty()) continue;
    const PortSettings wants = port_settings_of(snapshot, port, std::nullopt);
    const auto add = [&](const std::string& step, const char* command) {
      steps += fmt::format("step {} {} {}\n", shell_quote(step), command, shell_quote(port.now.name));
    };
    const auto& address = snapshot.inventory()[port.id].address;
    if (address && wants.address && !wants.address->matches && wants.address->from)
      add(routes_step(port.now.name),
          address->ip.is_ipv6() ? "ip -6 -o route show table all dev" : "ip -4 -o route show table all dev");
    if (wants.speed && !wants.speed->matches) add("ethtool " + port.now.name, "try_root ethtool");
    if (wants.fec) add("ethtool --show-fec " + port.now.name, "try_root ethtool --show-fec");
  }
  return steps;
}

void add_linux_ports(const Snapshot& snapshot, std::vector<Setting>& settings) {
  if (!snapshot.device().is_host()) add_linux_breakouts(snapshot, settings);
  std::map<std::string, std::string> aliases;
  if (const auto links = json_of(snapshot.answers, "links")) {
    for (const FactTree& link : links->children) aliases[link["ifname"].text] = link["ifalias"].text;
  }
  for (const ManagedPort& port : managed_ports(snapshot)) {
    if (!add_if_absent(snapshot, port, settings)) add_linux_port(snapshot, port, aliases[port.now.name], settings);
  }
}

}  // namespace starctl::configure
