#include "configure/port_settings.h"

#include "configure/bond_settings.h"
#include "core/escape.h"
#include "core/text.h"
#include "devices/fleet/shell_levers.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl::configure {
namespace {

constexpr std::size_t kLongestDescription = 200;

template <class T, class Text>
std::optional<std::string> text_of(const std::optional<T>& value, const Text& text) {
  return value ? std::optional(std::string(text(*value))) : std::nullopt;
}

void add_signal_wants(const Subject& subject, const ManagedPort& port, PortWants& wants) {
  const LinkPort& now = port.now;
  // A port without a link may not tell how it is set. It is then set only when ports are raised.
  const bool may_stay_unknown = !subject.intent.raises_ports || now.state == LinkState::up;
  if (const auto speed = subject.inventory().planned_speed(cable_of(port.id)))
    wants.speed = {"speed", text_of(now.speed, [](Speed each) { return to_string(each); }), to_string(*speed),
                   now.speed ? now.speed == speed : may_stay_unknown};
  if (const auto fec = subject.inventory().plane_of(port.id).fec)
    wants.fec = {"fec", text_of(now.fec, [](Fec each) { return name_of(each); }), std::string(name_of(*fec)),
                 now.fec ? now.fec == fec : may_stay_unknown};
}

std::string link_command(const ManagedPort& port, const std::string& words) {
  return fmt::format("ip link set dev {} {}", shell_quote(port.now.name), words);
}

std::string ethtool_name(Fec fec) { return std::array{"off", "baser", "rs"}.at(static_cast<std::size_t>(fec)); }

void give_signal_commands(const Subject& subject, const ManagedPort& port, PortWants& wants) {
  const std::string name = shell_quote(port.now.name);
  if (auto& speed = wants.speed) {
    const auto fixed = [&](Speed to) { return fmt::format("ethtool -s {} autoneg off speed {}", name, to.megabits); };
    const std::string link = subject.answer("ethtool " + port.now.name);
    const bool was_fixed = contains(link, "Auto-negotiation: off");
    const Speed planned = subject.inventory().planned_speed(cable_of(port.id)).value_or(Speed{});
    speed->command = fixed(planned);
    speed->undo = was_fixed && port.now.speed ? fixed(*port.now.speed) : fmt::format("ethtool -s {} autoneg on", name);
    // Someone has fixed it at a speed that it will not tell, so there would be no way back.
    if (was_fixed && !port.now.speed) speed->holds = true;
  }
  if (auto& fec = wants.fec) {
    const std::string wanted = ethtool_name(subject.inventory().plane_of(port.id).fec.value_or(Fec{}));
    const std::string before = lowercase(
        trim(text_between(subject.answer("ethtool --show-fec " + port.now.name), "Configured FEC encodings:", "\n")));
    fec->holds = fec->holds || before == wanted;
    fec->command = fmt::format("ethtool --set-fec {} encoding {}", name, wanted);
    fec->undo = fmt::format("ethtool --set-fec {} encoding", name);
    for (const auto word : split_words(before)) fec->undo += " " + shell_quote(word == "none" ? "off" : word);
    if (before.empty()) fec->obstacle = "ethtool does not show the port's FEC";
  }
}

void add_linux_port(const Subject& subject, const ManagedPort& port, const std::string& alias,
                    std::vector<Setting>& settings) {
  PortWants wants = wants_of(subject, port, subject.device().is_host() ? std::nullopt : std::optional(alias));
  give_signal_commands(subject, port, wants);
  const auto by_ip_link = [&](std::optional<Setting>& setting, const std::string& word) {
    if (!setting) return;
    setting->command = link_command(port, word + shell_quote(setting->to.value_or("")));
    setting->undo = link_command(port, word + shell_quote(setting->from.value_or("")));
  };
  by_ip_link(wants.mtu, "mtu ");
  by_ip_link(wants.description, "alias ");
  by_ip_link(wants.state, "");
  if (wants.address) wants.address = on_linux_interface(subject, *wants.address, port.now);
  for (Setting& setting : wants.all()) add_on(port, std::move(setting), settings);
}

// A cage that is split has ports such as swp1s0 in place of swp1.
void add_linux_breakouts(const Subject& subject, std::vector<Setting>& settings) {
  const PortTable* table = port_table_of(subject.facts());
  for (const auto& [cage, mode] : subject.device().breakout) {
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
    const int wanted = mode.front() - '0';
    Setting setting{cage + ".breakout",       counted(parts, "port"), counted(wanted, "port"), parts == wanted,
                    SettingStep::preparation, split_into(wanted),     split_into(parts)};
    if (parts == 0) setting.obstacle = "the switch has no such port";
    const auto is_in_cage = [&name = cage](const std::string& port) {
      return port == name || port.starts_with(name + "s");
    };
    add_on_cage(subject, is_in_cage, std::move(setting), settings);
  }
}

std::string routes_step(const std::string& interface) { return "routes " + interface; }

}  // namespace

std::string sonic_name(Fec fec) { return std::array{"none", "fc", "rs"}.at(static_cast<std::size_t>(fec)); }

std::vector<Setting> PortWants::all() const {
  std::vector<Setting> settings;
  for (const auto* each : {&speed, &fec, &mtu, &description, &state, &address}) {
    if (each->has_value()) settings.push_back(each->value());
  }
  return settings;
}

Setting address_want(InterfaceAddress wanted, const std::vector<InterfaceAddress>& now) {
  const bool has_prefix = wanted.prefix < 32;
  std::vector<std::string> texts;
  bool holds = false;
  for (const InterfaceAddress& each : now) {
    texts.push_back(to_string(each));
    holds = holds || (has_prefix ? each == wanted : each.ip == wanted.ip);
  }
  Setting setting{"address", texts.empty() ? std::nullopt : std::optional(join(texts, " ")), to_string(wanted), holds,
                  SettingStep::addresses};
  if (!has_prefix) setting.obstacle = "the sheet gives no prefix length";
  return setting;
}

PortWants wants_of(const Subject& subject, const ManagedPort& port, const std::optional<std::string>& description) {
  const Inventory& inventory = subject.inventory();
  const bool is_host = subject.device().is_host();
  const bool is_bonded = bond_of(subject, port) != nullptr;
  const LinkPort& now = port.now;
  const auto& address = inventory[port.id].address;
  PortWants wants;
  if (!is_host && !now.is_virtual) add_signal_wants(subject, port, wants);
  if (const auto mtu = inventory.plane_of(port.id).mtu; mtu && now.mtu)
    wants.mtu = {"mtu", fmt::to_string(*now.mtu), fmt::to_string(*mtu), is_host ? *now.mtu == *mtu : *now.mtu >= *mtu};
  if (const std::string& label = inventory[cable_of(port.id)].label; !label.empty() && description) {
    const std::string text =
        printable(fmt::format("{} {}", label, inventory.target_of(peer_of(port.id)))).substr(0, kLongestDescription);
    wants.description = {"description", description->empty() ? std::nullopt : description, text,
                         description == text || contains(*description, label)};
  }
  if (address || is_bonded || subject.intent.raises_ports) {
    const bool is_shut = now.state == LinkState::disabled;
    wants.state = {"state", is_shut ? "down" : "up", "up", !is_shut};
  }
  if (address && !is_bonded) wants.address = address_want(*address, now.addresses);
  return wants;
}

bool add_if_absent(const Subject& subject, const ManagedPort& port, std::vector<Setting>& settings) {
  if (!port.now.name.empty()) return false;
  const bool may_appear = std::any_of(settings.begin(), settings.end(), [](const Setting& each) {
    return each.name.ends_with(".breakout") && each.is_due();
  });
  ManagedPort unknown = port;
  unknown.now.mtu = 0;
  if (!may_appear && !wants_of(subject, unknown, "").all().empty())
    settings.push_back({.name = port.name + ".port", .to = "present", .obstacle = "the device has no such port"});
  return true;
}

Setting on_linux_interface(const Subject& subject, Setting address, const LinkPort& now) {
  const std::string device = " dev " + shell_quote(now.name);
  const auto add = [&](const std::string& text) { return fmt::format("ip address replace {}{}", text, device); };
  const auto drop = [&](const std::string& text) {
    return fmt::format("{{ ! ip -o -4 address show{} | grep -qF ' {} ' || ip address del {}{}; }}", device, text, text,
                       device);
  };
  const std::string wanted = address.to.value_or("");
  std::vector<std::string> commands;
  std::vector<std::string> undo = {drop(wanted)};
  for (const InterfaceAddress& other : address.holds ? std::vector<InterfaceAddress>() : now.addresses) {
    commands.push_back(drop(to_string(other)));
    undo.push_back(add(to_string(other)));
  }
  for (const auto& route : static_routes_in(subject.answer(routes_step(now.name))))
    undo.push_back(fmt::format("ip route replace {}{}", route, device));
  commands.push_back(add(wanted));
  address.command = join(commands, " && ");
  address.undo = join(undo, " && ");
  return address;
}

std::string linux_port_steps(const Subject& subject) {
  std::string steps = "step links ip -json link\n";
  for (const ManagedPort& port : managed_ports(subject)) {
    if (port.now.name.empty()) continue;
    const PortWants wants = wants_of(subject, port, std::nullopt);
    const auto add = [&](const std::string& step, const char* command) {
      steps += fmt::format("step {} {} {}\n", shell_quote(step), command, shell_quote(port.now.name));
    };
    if (wants.address && !wants.address->holds && wants.address->from)
      add(routes_step(port.now.name), "ip -4 -o route show table all dev");
    if (wants.speed && !wants.speed->holds) add("ethtool " + port.now.name, "try_root ethtool");
    if (wants.fec) add("ethtool --show-fec " + port.now.name, "try_root ethtool --show-fec");
  }
  return steps;
}

void add_linux_ports(const Subject& subject, std::vector<Setting>& settings) {
  if (!subject.device().is_host()) add_linux_breakouts(subject, settings);
  std::map<std::string, std::string> aliases;
  if (const auto links = json_of(subject.answers, "links")) {
    for (const FactTree& link : links->children) aliases[link["ifname"].text] = link["ifalias"].text;
  }
  for (const ManagedPort& port : managed_ports(subject)) {
    if (!add_if_absent(subject, port, settings)) add_linux_port(subject, port, aliases[port.now.name], settings);
  }
}

}  // namespace starctl::configure
