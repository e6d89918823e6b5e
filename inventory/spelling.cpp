#include "inventory/spelling.h"

#include <algorithm>
#include <array>

#include "core/ipv4.h"
#include "core/text.h"

namespace starctl {
namespace {

// "a.b.c" gives "a.b" and "a".
std::vector<std::string> shorter_forms(std::string name) {
  std::vector<std::string> forms;
  if (parse_ipv4(name)) return forms;
  // In leaf.12 the number is part of the name.
  for (auto dot = name.rfind('.'); dot != std::string::npos && dot > 0 && !is_digit(name[dot + 1]);
       dot = name.rfind('.')) {
    name.resize(dot);
    forms.push_back(name);
  }
  return forms;
}

std::string plain_name(std::string_view name) {
  return lowercase(name.ends_with('.') ? name.substr(0, name.size() - 1) : name);
}

// Lower case, without spaces, underscores or a number's leading zeros.
std::string normalised_port(std::string_view port) {
  std::string key;
  for (std::size_t i = 0; i < port.size(); ++i) {
    const bool is_leading_zero =
        port[i] == '0' && (key.empty() || !is_digit(key.back())) && i + 1 < port.size() && is_digit(port[i + 1]);
    if (port[i] == ' ' || port[i] == '_' || is_leading_zero) continue;
    key += port[i] >= 'A' && port[i] <= 'Z' ? static_cast<char>(port[i] - 'A' + 'a') : port[i];
  }
  return key;
}

// Each short prefix of a port name, and the other ways to write it.
const std::vector<std::pair<std::string_view, std::vector<std::string_view>>> kPortPrefixes = {
    {"et", {"ethernet"}},
    {"", {"port", "port#", "#"}},
    {"gi", {"gigabitethernet", "gige", "ge"}},
    {"te", {"tengigabitethernet", "tengige", "xge"}},
    {"twe", {"twenty-fivegige", "twentyfivegige", "wge"}},
    {"fo", {"fortygige", "fortygigabitethernet"}},
    {"hu", {"hundredgige", "hundredgigabitethernet", "hge"}},
    {"fh", {"fourhundredgige"}},
    {"ma", {"management"}},
    {"hca", {"hca-"}},
    {"nic", {"nic-"}}};

using Matches = std::vector<std::optional<std::size_t>>;

// A key that two ports share matches neither.
template <class Key>
class KeyedPorts {
 public:
  void add(Key key, std::size_t port) {
    const auto [entry, is_new] = ports_.try_emplace(std::move(key), port);
    if (!is_new && entry->second != port) entry->second.reset();
  }

  template <class Spell>
  Matches find(const std::vector<std::string_view>& wanted, const Spell& spell) const {
    Matches matches;
    matches.reserve(wanted.size());
    for (const auto name : wanted) {
      const auto found = ports_.find(spell(name));
      matches.push_back(found == ports_.end() ? std::nullopt : found->second);
    }
    return matches;
  }

 private:
  std::unordered_map<Key, std::optional<std::size_t>> ports_;
};

auto unmatched(const Matches& matches) { return std::count(matches.begin(), matches.end(), std::nullopt); }

void prefer_ethernet0(const std::vector<std::string_view>& wanted, const std::vector<PortSpellings>& ports,
                      Matches& matches) {
  const auto ethernet0 = std::ranges::find(ports, "Ethernet0", &PortSpellings::name);
  for (std::size_t i = 0; ethernet0 != ports.end() && i < wanted.size(); ++i) {
    if (is_short_for_ethernet0(wanted[i], wanted)) matches[i] = ethernet0 - ports.begin();
  }
}

}  // namespace

void NameIndex::add(std::string_view name, std::size_t id) {
  std::string plain = plain_name(name);
  for (auto& form : shorter_forms(plain)) shortened_.emplace(std::move(form), id);
  whole_.emplace(std::move(plain), id);
}

std::vector<std::size_t> NameIndex::candidates(std::string_view name) const {
  std::vector<std::size_t> ids;
  const auto gather = [&](const auto& index, const std::string& key) {
    for (auto [entry, end] = index.equal_range(key); entry != end; ++entry) ids.push_back(entry->second);
    return !ids.empty();
  };
  const std::string plain = plain_name(name);
  if (gather(whole_, plain) || gather(shortened_, plain)) return ids;
  for (const auto& form : shorter_forms(plain)) {
    if (gather(whole_, form)) break;
  }
  return ids;
}

std::optional<std::size_t> NameIndex::find(std::string_view name) const {
  const auto ids = candidates(name);
  return ids.size() == 1 ? std::optional(ids.front()) : std::nullopt;
}

std::string_view without_device(std::string_view port, std::string_view device) {
  const bool repeats = port.size() > device.size() + 1 && (port[device.size()] == ' ' || port[device.size()] == ':') &&
                       lowercase(port.substr(0, device.size())) == lowercase(device);
  return repeats ? trim(port.substr(device.size() + 1)) : port;
}

std::string port_key(std::string_view port) {
  std::string key = normalised_port(port);
  // A director's "Blade 16_Port 2/20" is port 20 of chip 2 on leaf board 16.
  if (matches_wildcard(key, "blade*port*/*")) return replace_all(replace_all(key, "blade", "l"), "port", "/u");
  if (matches_wildcard(key, "l*/u*/p*")) return replace_all(key, "/p", "/");
  const auto letters = std::string_view(key).substr(0, std::ranges::find_if(key, is_digit) - key.begin());
  for (const auto& [short_form, long_forms] : kPortPrefixes) {
    if (letters.size() < key.size() && std::ranges::count(long_forms, letters) > 0)
      return key.replace(0, letters.size(), short_form);
  }
  if ((letters == "eth" || letters == "ib") && contains(key, "/"))
    return key.replace(0, letters.size(), letters == "eth" ? "et" : "");
  return key;
}

bool is_short_for_ethernet0(std::string_view port, const std::vector<std::string_view>& all_ports) {
  return port != "eth0" && port_key(port) == "eth0" && std::ranges::any_of(all_ports, [](std::string_view other) {
           return port_key(other) != "eth0" && port_key(other) != loose_port_key(other);
         });
}

bool is_management_port(std::string_view port) {
  if (port.empty() || !contains("eEmMfF", port.substr(0, 1))) return false;
  const std::string key = port_key(port);
  return key == "eth0" || key == "em0" || key == "fxp0" || key.starts_with("mgmt") || key.starts_with("m-gigabit") ||
         key == "management" || (key.size() > 2 && key.starts_with("ma") && is_digit(key[2]));
}

std::vector<std::optional<std::size_t>> match_ports(const std::vector<std::string_view>& wanted,
                                                    const std::vector<PortSpellings>& ports, FirstBy order) {
  KeyedPorts<std::string_view> exact;
  for (std::size_t i = 0; i < ports.size(); ++i) exact.add(ports[i].name, i);
  Matches matches = exact.find(wanted, [](std::string_view name) { return name; });
  if (order == FirstBy::most_matches && unmatched(matches) == 0) return matches;

  KeyedPorts<std::string> names;
  KeyedPorts<std::string> aliases;
  KeyedPorts<std::string> loose;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    names.add(port_key(ports[i].name), i);
    loose.add(loose_port_key(ports[i].name), i);
    for (const auto& alias : ports[i].aliases) aliases.add(port_key(alias), i);
  }
  std::array<Matches, 4> attempts = {names.find(wanted, port_key), aliases.find(wanted, port_key), std::move(matches),
                                     loose.find(wanted, loose_port_key)};
  if (order == FirstBy::alias || unmatched(attempts[1]) < unmatched(attempts[0])) std::swap(attempts[0], attempts[1]);
  for (const Matches& next : attempts) {
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (!attempts[0][i]) attempts[0][i] = next[i];
    }
  }
  prefer_ethernet0(wanted, ports, attempts[0]);
  return std::move(attempts[0]);
}

std::string loose_port_key(std::string_view port) {
  const std::string key = port_key(port);
  return key.size() > 3 && key.starts_with("eth") && is_digit(key[3]) ? "et" + key.substr(3) : key;
}

}  // namespace starctl
