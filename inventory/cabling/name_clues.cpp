#include "inventory/cabling/name_clues.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/escape.h"
#include "inventory/spelling.h"

namespace starctl {

NameWords::NameWords(std::string_view name) : spaced_(" ") {
  for (const char letter : lowercase(name)) {
    const bool is_letter = letter >= 'a' && letter <= 'z';
    const bool is_wide = static_cast<unsigned char>(letter) >= 0x80;
    const bool was_wide = static_cast<unsigned char>(spaced_.back()) >= 0x80;
    if (spaced_.back() != ' ' && (is_wide != was_wide || (!is_letter && !is_wide))) spaced_ += ' ';
    if (is_letter || is_wide) spaced_ += letter;
  }
  spaced_ += ' ';
}

bool NameWords::has(Keys words) const {
  return std::ranges::any_of(words, [&](std::string_view word) {
    for (auto at = spaced_.find(word); at != std::string::npos; at = spaced_.find(word, at + 1)) {
      if (!is_ascii(word) || (spaced_[at - 1] == ' ' && spaced_[at + word.size()] == ' ')) return true;
    }
    return false;
  });
}

bool NameWords::has_ending(std::string_view ending) const { return contains(spaced_, std::string(ending) + " "); }

std::string name_pattern(std::string_view name) {
  std::string pattern;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (!is_digit(name[i]) && name[i] != '#') pattern += name[i];
    if (is_digit(name[i]) && (i == 0 || !is_digit(name[i - 1]))) pattern += '#';
  }
  return lowercase(pattern);
}

PortStyle style_of(std::string_view port) {
  const std::string key = port_key(port);
  const std::string letters = key.substr(0, key.find_first_of("0123456789"));
  const auto starts_with_any = [&](Keys starts) {
    return std::ranges::any_of(starts, [&](auto start) { return letters.starts_with(start); });
  };
  if (matches_wildcard(key, "l*/u*/*") || name_pattern(key) == "sw#p#") return PortStyle::infiniband_switch;
  if (name_pattern(key).starts_with("#ge#/")) return PortStyle::other_switch;  // 400GE1/0/1
  if (letters.empty()) return PortStyle::numbered;
  if (letters == "swp") return PortStyle::swp;
  if (letters == "etp" || letters == "et")
    return contains(key, "/") ? PortStyle::cage_and_lane : PortStyle::switch_lane;
  if (starts_with_any({"mlx", "ib", "hca", "qib", "hfi"})) return PortStyle::infiniband_host;
  if (starts_with_any({"rail", "en",  "nic", "bond",    "rdma", "gpu",  "slot",  "roce", "cx",   "connectx",
                       "bf",   "ocp", "pci", "onboard", "lom",  "mezz", "riser", "hsn",  "网卡", "網卡"}))
    return PortStyle::host;
  return contains(key, "/") ? PortStyle::other_switch : PortStyle::unknown;
}

bool is_adapter_port(std::string_view port) {
  const std::string plain = lowercase(port);
  return std::ranges::any_of(
             Keys{"ens", "enp", "rail", "rdma", "roce", "cx", "connectx", "bf", "mlx", "ib", "hca", "hsn"},
             [&](std::string_view start) { return plain.starts_with(start); }) &&
         !purpose_of_port(port);
}

bool has_digit(std::string_view name) { return std::ranges::any_of(name, is_digit); }

std::optional<Role> role_in(std::string_view words) {
  // A host may be named after its switch, as su1-leaf1-gpu02 is.
  static const RE2 under_a_switch(R"re((?i)(?:leaf|tor)-?\d+[-_](?:gpu|node|host|server|srv|dgx|hgx)-?\d+(?:\.|$))re");
  if (words.size() > 8 && RE2::PartialMatch(re2::StringPiece(words.data(), words.size()), under_a_switch))
    return Role::host;
  std::string plain = " " + lowercase(words) + " ";
  for (char& letter : plain) letter = letter >= 'a' && letter <= 'z' ? letter : ' ';
  for (const auto& [word, role] : {std::pair("superspine", Role::core),
                                   {"super spine", Role::core},
                                   {"spine", Role::spine},
                                   {"leaf", Role::leaf},
                                   {" tor ", Role::leaf},
                                   {" agg ", Role::spine},
                                   {"core ", Role::core},
                                   {"server", Role::host},
                                   {"host", Role::host},
                                   {"gpu", Role::host},
                                   {"node", Role::host},
                                   {"dgx", Role::host},
                                   {"hgx", Role::host}}) {
    if (contains(plain, word)) return role;
  }
  return std::nullopt;
}

bool names_a_switch(std::string_view name) {
  const NameWords words(name);
  return role_in(name).value_or(Role::host) != Role::host || words.has_ending("sw") || words.has_ending("switch") ||
         words.has({"router", "qm", "mqm", "msn", "交换机", "交換器", "交換機"});
}

bool names_a_host(std::string_view name) {
  const NameWords words(name);
  return role_in(name) == Role::host ||
         words.has({"host",   "server", "node",   "srv",    "compute", "cn",      "ncn", "uan",
                    "nid",    "login",  "head",   "worker", "client",  "storage", "ufm", "rechner",
                    "knoten", "服务器", "伺服器", "主机",   "主機",    "节点",    "節點"});
}

bool names_a_panel(std::string_view name) {
  const NameWords words(name);
  return !words.has({"power"}) &&
         (words.has_ending("panel") || words.has({"pp", "patch", "odf", "cassette", "patchfeld", "rangierfeld",
                                                  "spleissbox", "配线架", "配線架", "跳线架", "跳線架"}));
}

std::optional<Aside> purpose_of_port(std::string_view port) {
  const NameWords words(port);
  if (words.has({"bmc", "ibmc", "ipmi", "idrac", "ilo", "xcc", "imm", "cimc", "irmc", "hdm"})) return Aside::bmc;
  if (words.has({"psu", "psua", "psub", "ps", "pwr", "power", "outlet", "inlet", "netzteil", "strom", "电源", "電源"}))
    return Aside::power;
  if (words.has({"console", "con", "serial", "tty", "konsole", "串口"})) return Aside::console;
  if (words.has({"mgmt", "mgt", "management", "oob", "meth", "verwaltung", "管理", "带外", "帶外"}))
    return Aside::management;
  return std::nullopt;
}

std::optional<Aside> purpose_of_device(std::string_view name) {
  const NameWords words(name);
  // A letter after PDU is its feed or its side. The shorter words may also be a site's prefix, as in apc-gpu01.
  if (words.has_ending("pdu") || words.has_ending("leiste") ||
      words.has({"pdua", "pdub", "pdul", "pdur", "raritan", "powershelf", "power shelf", "power strip", "power panel",
                 "电源", "電源"}) ||
      (words.has({"apc", "ups", "usv"}) && !names_a_host(name) && role_in(name) < Role::leaf))
    return Aside::power;
  if (words.has({"console", "conserver", "konsolenserver"})) return Aside::console;
  if (words.has({"bmc", "ipmi", "idrac", "ilo"})) return names_a_switch(name) ? Aside::management : Aside::bmc;
  // A CMM or CEC manages a chassis or cabinet. A host named mgmt01 may well be on the fabric.
  if (words.has({"cmm", "cec"}) && !names_a_host(name)) return Aside::management;
  if (words.has({"oob", "oobm", "oobsw", "mgmtsw", "带外", "帶外"}) ||
      (words.has({"mgmt", "mgt", "management", "管理"}) && names_a_switch(name)))
    return Aside::management;
  const bool is_nothing = equals_any(lowercase(name), {"site", "unconnected", "outbound"});
  return is_nothing ? std::optional(Aside::no_device) : std::nullopt;
}

std::optional<Aside> purpose_of_kind(std::string_view kind) {
  const std::string plain = lowercase(kind);
  const NameWords words(kind);
  // These are the connectors of IEC 60320.
  const auto has_plug = [&](std::string_view plug) { return contains(plain, plug) && words.has({"c"}); };
  if (std::ranges::any_of(Keys{"c13", "c14", "c19", "c20"}, has_plug) || words.has({"stromkabel", "netzkabel"}))
    return Aside::power;
  // An optic may be of a "low power" type.
  return words.has({"low"}) ? std::nullopt : purpose_of_port(kind);
}

std::optional<Os> os_in(std::string_view platform) {
  const std::string plain = lowercase(platform);
  for (const OsTraits& each : kOsTraits) {
    if (each.lldp_word.empty() || !contains(plain, name_of(each.os))) continue;
    // The name must be a word, apart from what vendors join to it: cEOS is EOS, but "videos" is not.
    const NameWords words(plain);
    for (const char* before : {"", "c", "v", "arista", "dell", "enterprise", "nvidia"}) {
      for (const char* after : {"", "linux", "os", "image", "lab", "vx", "vs"}) {
        if (words.has({fmt::format("{}{}{}", before, name_of(each.os), after)})) return each.os;
      }
    }
  }
  return std::nullopt;
}

}  // namespace starctl
