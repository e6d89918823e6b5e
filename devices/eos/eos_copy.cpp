#include "devices/eos/eos_commit.h"
#include "devices/parsing/value_text.h"

namespace starctl::configure {
namespace {

// The running configuration shows these only when they are switched off.
bool is_on_by_default(std::string_view statement) {
  return equals_any(statement, {"switchport", "error-correction encoding", "bgp bestpath as-path multipath-relax"});
}

// For `no X` and `default X`, returns X. It stands for every line that starts with those words.
std::optional<std::string_view> removed_words(std::string_view line) {
  if (line.starts_with("default ")) return text_after(line, " ");
  if (line.starts_with("no ") && !is_on_by_default(text_after(line, " "))) return text_after(line, " ");
  return std::nullopt;
}

// `no ip routing` leaves `ip routing vrf NAME` alone. Only `default` also removes a line that starts with `no`.
bool is_removed_by(std::string_view line, std::string_view removal) {
  const auto words = removed_words(removal).value_or("");
  if (removal.starts_with("default ") && line.starts_with("no ")) line.remove_prefix(3);
  return !words.empty() && starts_with_words(line, words) && !contains(line.substr(words.size()), " vrf ");
}

bool holds_lines(const EosSection& now, const EosSection& command) {
  return std::ranges::all_of(command.lines, [&](const EosSection& line) {
    if (!line.lines.empty()) return holds_lines(now[line.text], line);
    if (is_on_by_default(line.text)) return now.find("no " + line.text) == nullptr;
    if (!removed_words(line.text)) return now.find(line.text) != nullptr;
    // A command may remove a statement and then write another of the same kind.
    return std::ranges::none_of(now.lines, [&](const EosSection& each) {
      return is_removed_by(each.text, line.text) && command.find(each.text) == nullptr;
    });
  });
}

void erase_written(const EosSection& command, EosSection& now) {
  for (const EosSection& line : command.lines) {
    const EosSection* present = now.find(line.text);
    if (present == nullptr) continue;
    if (line.lines.empty()) now.lines.erase(now.lines.begin() + (present - now.lines.data()));
    if (!line.lines.empty()) erase_written(line, now.add(line.text));
  }
}

void run_lines(const EosSection& command, EosSection& now) {
  for (const EosSection& line : command.lines) {
    if (removed_words(line.text)) {
      std::erase_if(now.lines, [&](const EosSection& each) { return is_removed_by(each.text, line.text); });
    } else if (!is_on_by_default(line.text) && (line.lines.empty() || now.find(line.text) != nullptr)) {
      run_lines(line, now.add(line.text));
    }
  }
}

// An empty mode is only what is left of removed lines, and EOS gives every new neighbour a limit on its routes.
void list_statements(const EosSection& line, std::vector<std::string>& found) {
  for (const EosSection& inner : line.lines) list_statements(inner, found);
  const bool is_mode =
      starts_with_any(line.text, {"address-family ", "router ", "interface ", "tx-queue ", "uc-tx-queue "});
  const bool is_automatic = line.text.ends_with(" maximum-routes 12000");
  if (line.lines.empty() && !is_mode && !is_automatic) {
    // A statement may have a password.
    const auto words = split_words(line.text);
    const std::size_t shown = std::min<std::size_t>(words.size(), 3);
    found.push_back(fmt::format("`{}`", join({words.begin(), words.begin() + shown}, " ")));
  }
}

void list_removed_lines(const EosSection& undo, const EosSection& now, std::vector<std::string>& found) {
  for (const EosSection& line : undo.lines) {
    list_removed_lines(line, now[line.text], found);
    for (const EosSection& each : now.lines) {
      if (is_removed_by(each.text, line.text) && undo.find(each.text) == nullptr) list_statements(each, found);
      // Removing a neighbour also removes its lines in the address families.
      if (line.text.starts_with("no neighbor ") && each.text.starts_with("address-family "))
        list_removed_lines({"", {line}}, each, found);
    }
  }
}

bool has_address(const EosSection& interface) {
  return interface.after("ip address") || interface.after("ipv6 address");
}

// What the undo does not remove, but stops from working.
void list_broken(const Setting& made, const EosSection& command, const EosSection& rest,
                 std::vector<std::string>& found) {
  for (const EosSection* interface : rest.starting("interface")) {
    const std::string name(text_after(interface->text, " "));
    const bool is_own = command.find(interface->text) != nullptr;
    const bool is_routing = starts_with_any(name, {"Ethernet", "Port-Channel", "Vlan"}) && has_address(*interface);
    if (is_routing &&
        (made.name.ends_with(".forwarding") || (is_own && (port_in(made, "routed") || port_in(made, "breakout")))))
      found.push_back("the address of " + name);
    if (is_own && port_in(made, "breakout") && interface->text != command.lines.front().text)
      list_statements(*interface, found);
    if (!is_own || !(port_in(made, "routed") || port_in(made, "link_local") || port_in(made, "state"))) continue;
    for (const EosSection* bgp : rest.starting("router bgp")) {
      if (bgp->after("neighbor interface " + name)) found.push_back("the BGP neighbour on " + name);
    }
  }
}

}  // namespace

bool EosCopy::holds(const std::string& command) const { return holds_lines(config_, parse_eos_lines(command)); }

std::vector<std::string> EosCopy::dependents_of(const Setting& made) const {
  const EosSection command = parse_eos_lines(made.command);
  EosSection rest = config_;
  erase_written(command, rest);
  std::vector<std::string> found;
  list_removed_lines(parse_eos_lines(made.undo), rest, found);
  list_broken(made, command, rest, found);
  return found;
}

std::vector<std::pair<IpAddress, std::string>> EosCopy::next_hops() const {
  std::vector<std::pair<IpAddress, std::string>> hops;
  for (const EosSection& line : config_.lines) {
    const auto words = split_words(line.text);
    for (std::size_t i = 3; i < words.size() && words[1] == "route" && words[2] != "vrf"; ++i) {
      if (const auto hop = parse_ip_address(words[i]))
        hops.emplace_back(*hop, fmt::format("the route to {}", words[2]));
    }
    if (!line.text.starts_with("router bgp ")) continue;
    for (const EosSection* neighbour : line.starting("neighbor")) {
      const auto peer = text_between(neighbour->text, " ", " ");
      const auto address = parse_ip_address(peer);
      if (address && (hops.empty() || hops.back().first != *address))
        hops.emplace_back(*address, fmt::format("the BGP neighbour {}", peer));
    }
  }
  return hops;
}

void EosCopy::undo(const Setting& made) {
  erase_written(parse_eos_lines(made.command), config_);
  run_lines(parse_eos_lines(made.undo), config_);
}

}  // namespace starctl::configure
