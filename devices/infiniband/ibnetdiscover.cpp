#include "devices/infiniband/ibnetdiscover.h"

#include <re2/re2.h>

#include <array>
#include <map>
#include <utility>

#include "core/text.h"
#include "devices/infiniband/subnet_dump.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

// Pasting may have dropped the tabs, so no space is required where the tool prints one.
class SubnetReader {
 public:
  Reading<Subnet> read(std::string_view text) && {
    for (const auto whole : split_lines(text)) {
      const auto line = trim(whole);
      ++line_number_;
      if (line.starts_with("devid=")) model_ = static_cast<std::uint32_t>(parse_guid(line.substr(6)).value_or(Guid{}));
      if (line.starts_with('[') && line.size() > 1 && is_digit(line[1])) add_link(line);
      if (starts_with_any(line, {"Switch", "Ca", "Hca", "Rt"})) add_node(line);
      if (starts_with_any(line, {"CA ", "SW ", "RT "})) add_port_line(line);
    }
    for (const auto& [guid, node] : reading_.value.nodes) {
      if (current_ != nullptr && !node.is_listed)
        reading_.cut_short = fmt::format("{} is a neighbour, but has no record of its own", to_string(guid));
    }
    return std::move(reading_);
  }

 private:
  static re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }
  void unreadable() { reading_.cut_short = fmt::format("line {} is cut off", line_number_); }

  SubnetNode& node(std::string_view guid, bool is_switch, const std::string& description) {
    SubnetNode& found = reading_.value.node(parse_guid(guid).value_or(Guid{}));
    found.is_switch = is_switch;
    if (!description.empty()) found.description = trim(description);
    return found;
  }

  void add_node(std::string_view line) {
    static const RE2 node_pattern(R"re(^(Switch|Ca|Hca|Rt)\s*\d+\s*"[A-Z]-([0-9a-f]+)"\s*(?:#[^"]*"(.*)")?)re",
                                  RE2::Latin1);
    std::string type;
    std::string guid;
    std::string description;
    if (!RE2::PartialMatch(piece(line), node_pattern, &type, &guid, &description)) return;
    current_ = &node(guid, type == "Switch", description);
    current_->is_listed = true;
    current_->model = std::exchange(model_, 0);
  }

  static void connect(SubnetNode& near, int near_number, SubnetNode& far, int far_number, const std::string& rate) {
    static const RE2 rate_pattern(R"re((\d+)x\s*([A-Z]+(?:10)?))re", RE2::Latin1);
    int lanes = 0;
    std::string generation;
    RE2::PartialMatch(rate, rate_pattern, &lanes, &generation);
    connect_ports(near, near_number, far, far_number, lanes, generation);
  }

  void add_link(std::string_view line) {
    static const RE2 link_pattern(R"re(^\[(\d+)\][^"]*"([A-Z])-([0-9a-f]+)"\[(\d+)\][^#]*(?:#[^"]*"(.*)"(.*))?)re",
                                  RE2::Latin1);
    int own = 0;
    int theirs = 0;
    std::string type;
    std::string guid;
    std::string description;
    std::string rest;
    if (current_ == nullptr) return;
    if (!RE2::PartialMatch(piece(line), link_pattern, &own, &type, &guid, &theirs, &description, &rest))
      return unreadable();
    connect(*current_, own, node(guid, type == "S", description), theirs, rest);
  }

  // In the output of `ibnetdiscover -p`, an adapter is identified by its port GUID.
  void add_port_line(std::string_view line) {
    static const RE2 port_pattern(R"re(^(CA|SW|RT)\s+\d+\s+(\d+)\s+0x([0-9a-f]+)\s+(.*))re", RE2::Latin1);
    static const RE2 peer_pattern(
        R"re(^[^']*-\s+(CA|SW|RT)\s+\d+\s+(\d+)\s+0x([0-9a-f]+)\s*\(\s*'(.*)' - '(.*)'\s*\))re", RE2::Latin1);
    std::array<std::string, 2> types;
    std::array<int, 2> numbers{};
    std::array<std::string, 2> guids;
    std::array<std::string, 2> descriptions;
    std::string rest;
    if (!RE2::PartialMatch(piece(line), port_pattern, types.data(), numbers.data(), guids.data(), &rest))
      return unreadable();
    const bool linked =
        RE2::PartialMatch(rest, peer_pattern, &types[1], &numbers[1], &guids[1], descriptions.data(), &descriptions[1]);
    if (!linked && (!rest.ends_with('\'') || contains(rest.substr(0, rest.find('\'')), "-"))) return unreadable();
    SubnetNode& near =
        node(guids[0], types[0] == "SW", linked ? descriptions[0] : std::string(text_between(rest, "'", "'")));
    near.is_listed = true;
    if (!linked) near.port(numbers[0]).link.state = LinkState::no_link;
    if (linked) connect(near, numbers[0], node(guids[1], types[1] == "SW", descriptions[1]), numbers[1], rest);
  }

  Reading<Subnet> reading_;
  SubnetNode* current_ = nullptr;
  std::uint32_t model_ = 0;
  int line_number_ = 0;
};

}  // namespace

std::optional<Speed> infiniband_speed(std::string_view generation, int lanes) {
  static const std::map<std::string_view, std::uint64_t> lane_megabits = {
      {"SDR", 2500},   {"DDR", 5000},   {"QDR", 10'000},  {"FDR10", 10'000}, {"FDR", 14'000},
      {"EDR", 25'000}, {"HDR", 50'000}, {"NDR", 100'000}, {"XDR", 200'000}};
  return lane_megabits.contains(generation) ? std::optional(Speed{lane_megabits.at(generation) * lanes}) : std::nullopt;
}

bool is_ibnetdiscover(std::string_view text) {
  static const RE2 sign(
      R"re((?m)^\s*(?:(?:Switch|Ca)\s*\d+\s*"[SH]-[0-9a-f]{16}"|(?:CA|SW)\s+\d+\s+\d+\s+0x[0-9a-f]{16}\s))re",
      RE2::Latin1);
  return (contains(text, " 0x") || contains(text, "\"")) && RE2::PartialMatch({text.data(), text.size()}, sign);
}

Reading<Subnet> parse_ibnetdiscover(std::string_view text) { return SubnetReader().read(text); }

std::optional<Reading<PortTable>> read_ibnetdiscover(std::string_view text) {
  if (!is_ibnetdiscover(text)) return std::nullopt;
  const auto subnet = parse_ibnetdiscover(text);
  Reading<PortTable> reading{.cut_short = subnet.cut_short};
  FactTree nodes{FactTree::Shape::list, "nodes"};
  FactTree links{FactTree::Shape::list, "links"};
  FactTree unconnected{FactTree::Shape::list, "unconnected"};
  for (const auto& [guid, node] : subnet.value.nodes) {
    nodes.add("")
        .set("guid", to_string(guid))
        .set("type", node.is_switch ? "switch" : "adapter")
        .set("description", node.description);
    for (const auto& [number, port] : node.ports) {
      if (!port.peer) unconnected.add("").set("guid", to_string(guid)).set("port", fmt::to_string(number));
      if (!port.peer || *port.peer < std::pair(guid, number)) continue;
      const SubnetNode& far = subnet.value.nodes.at(port.peer->first);
      links.add("")
          .set("guid", to_string(guid))
          .set("description", node.description)
          .set("port", fmt::to_string(number))
          .set("peer_guid", to_string(far.guid))
          .set("peer_description", far.description)
          .set("peer_port", fmt::to_string(port.peer->second))
          .set("lanes", fmt::to_string(port.link.lanes.value_or(0)))
          .set("speed", to_string(port.link.speed.value_or(Speed{})));
      const std::string name =
          fmt::format("{}[{}] to {}[{}]", node.description, number, far.description, port.peer->second);
      (reading.value.port(name) = port.link).name = name;
    }
  }
  reading.tree.children = {std::move(nodes), std::move(links), std::move(unconnected)};
  return reading;
}

}  // namespace starctl
