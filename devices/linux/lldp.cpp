#include "devices/linux/lldp.h"

#include <algorithm>
#include <array>
#include <span>

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

// lldpctl writes one item as itself, and several as a list.
std::span<const FactTree> one_or_many(const FactTree& tree) {
  if (tree.shape == FactTree::Shape::list) return tree.children;
  return {&tree, 1};
}

const FactTree& only_item(const FactTree& tree) {
  return tree.shape == FactTree::Shape::list && !tree.children.empty() ? tree.children.front() : tree;
}

std::string lldp_value(const FactTree& tree) { return only_item(tree).text + only_item(tree)["value"].text; }

Neighbour lldpctl_neighbour(const FactTree& entry) {
  const FactTree* chassis = &only_item(entry["chassis"]);
  std::string name = lldp_value((*chassis)["name"]);
  if (!(*chassis)["id"].exists() && !chassis->children.empty()) {
    chassis = &chassis->children.front();
    name = chassis->key;
  }
  const FactTree& port = only_item(entry["port"]);
  return {name, lldp_value(port["id"]), lldp_value(port["descr"]), lldp_value((*chassis)["id"]),
          lldp_value((*chassis)["descr"])};
}

// The first byte is the subtype. An identifier of `mac_subtype` is formatted as a MAC address.
std::string lldp_identifier_in(std::string_view value, char mac_subtype) {
  if (value.size() != 7 || value.front() != mac_subtype)
    return std::string(value.substr(std::min<std::size_t>(value.size(), 1)));
  const std::string hex = to_hex(value.substr(1));
  return mac_in(fmt::format("{}.{}.{}", hex.substr(0, 4), hex.substr(4, 4), hex.substr(8)));
}

}  // namespace

bool add_lldpctl(const FactTree& json, PortTable& table) {
  if (!json["lldp"].exists()) return false;
  for (const FactTree& item : one_or_many(only_item(json["lldp"])["interface"])) {
    if (item["via"].exists()) {
      table.port(item["name"].text).neighbours.push_back(lldpctl_neighbour(item));
      continue;
    }
    for (const FactTree& entry : item.children) table.port(entry.key).neighbours.push_back(lldpctl_neighbour(entry));
  }
  return true;
}

std::optional<Reading<PortTable>> read_lldpctl_json(std::string_view text) {
  if (!contains(text, "\"lldp\"") || contains(text, "\"link\"")) return std::nullopt;
  return read_json_ports(
      text, [](const FactTree& json, Reading<PortTable>& reading) { return add_lldpctl(json, reading.value); });
}

std::optional<Reading<PortTable>> read_lldpctl_keyvalue(std::string_view text) {
  if (!contains(text, ".via=")) return std::nullopt;
  Reading<PortTable> reading;
  FactTree& entries = reading.tree.list("neighbours");
  std::string interface;
  for (const auto whole : split_lines(text)) {
    const auto line = trim(whole);
    const auto key = line.substr(0, line.find('='));
    if (key.starts_with("lldp.") && key.ends_with(".via") && key.size() > 9) {
      interface = key.substr(5, key.size() - 9);
      entries.add("").set("interface", interface);
    }
    if (entries.children.empty()) continue;
    FactTree& entry = entries.children.back();
    const std::string prefix = fmt::format("lldp.{}.", interface);
    if (key.starts_with(prefix)) entry.set(key.substr(prefix.size()), text_after(line, "="));
    if (!line.starts_with("lldp.") && entry.children.back().key.ends_with("descr"))
      entry.children.back().text += fmt::format("\n{}", line);
  }
  for (const FactTree& entry : entries.children) {
    const Neighbour neighbour{entry["chassis.name"].text,
                              entry.first_of({"port.ifname", "port.local", "port.mac", "port.ifalias"}).text,
                              entry["port.descr"].text, entry["chassis.mac"].text, entry["chassis.descr"].text};
    reading.value.port(entry["interface"].text).neighbours.push_back(neighbour);
    if (neighbour.port.empty())
      reading.cut_short = fmt::format("the neighbour of {} stops before its port", entry["interface"].text);
  }
  return entries.children.empty() ? std::nullopt : std::optional(std::move(reading));
}

Result<Neighbour> neighbour_in_frame(std::string_view hex) {
  constexpr std::size_t kEthernetHeader = 14;
  const std::string frame = from_hex(hex);
  std::array<std::string_view, 7> fields{};  // by TLV type: 1 chassis id, 2 and 4 the port, 5 and 6 the system
  for (std::size_t at = kEthernetHeader; at + 2 <= frame.size();) {
    const unsigned head = static_cast<unsigned char>(frame[at]) << 8U | static_cast<unsigned char>(frame[at + 1]);
    const unsigned type = head >> 9U;  // a TLV starts with 7 bits of type and 9 bits of length
    if (type == 0) break;
    if (type < fields.size()) fields.at(type) = std::string_view(frame).substr(at + 2, head & 0x1FFU);
    at += 2 + (head & 0x1FFU);
  }
  if (fields[1].empty() || fields[2].empty()) return Error{"the neighbour's LLDP frame is damaged"};
  const auto text = [](std::string_view value) { return std::string(value.substr(0, value.find('\0'))); };
  return Neighbour{text(fields[5]), text(lldp_identifier_in(fields[2], 3)), text(fields[4]),
                   lldp_identifier_in(fields[1], 4), text(fields[6])};
}

}  // namespace starctl
