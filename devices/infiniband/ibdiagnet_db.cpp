#include <map>

#include "core/formats/csv.h"
#include "core/text.h"
#include "devices/infiniband/subnet_dump.h"

// The file is a series of CSV tables, each between the lines START_NAME and END_NAME.
namespace starctl {
namespace {

// The bits of PortInfo's LinkWidthActive.
int lanes_of_width(int width) {
  static const std::map<int, int> lanes = {{1, 1}, {2, 4}, {4, 8}, {8, 12}, {16, 2}};
  return lanes.contains(width) ? lanes.at(width) : 0;
}

// ibdiagnet has the plain speeds in the first byte, the extended ones in the second, NVIDIA's own in the third, and the
// second extension in the fourth.
std::string_view generation_of_speed(int speed) {
  static const std::map<int, std::string_view> generations = {{1, "SDR"},     {2, "DDR"},         {4, "QDR"},
                                                              {0x100, "FDR"}, {0x200, "EDR"},     {0x400, "HDR"},
                                                              {0x800, "NDR"}, {0x10000, "FDR10"}, {0x1000000, "XDR"}};
  return generations.contains(speed) ? generations.at(speed) : "";
}

class IbdiagnetDbReader {
 public:
  explicit IbdiagnetDbReader(std::string_view text) : text_(text) {}

  Reading<Subnet> read() && {
    read_table("NODES", {{"NodeGUID", true}, {"NodeDesc", true}, {"NodeType", true}, {"DeviceID"}},
               [&](const auto& cells) { return add_node(cells); });
    read_table("PORTS", {{"NodeGuid", true}, {"PortNum", true}, {"LinkWidthActv"}, {"LinkSpeedActv"}},
               [&](const auto& cells) { return add_port(cells); });
    read_table("LINKS", {{"NodeGuid1", true}, {"PortNum1", true}, {"NodeGuid2", true}, {"PortNum2", true}},
               [&](const auto& cells) { return add_link(cells); });
    return std::move(reading_);
  }

 private:
  using Cells = std::vector<std::string>;

  void complain(std::string cause) {
    if (reading_.cut_short.empty()) reading_.cut_short = std::move(cause);
  }

  // `add` returns whether it could read the row.
  void read_table(std::string_view name, const std::vector<CsvColumn>& columns,
                  const std::function<bool(const Cells&)>& add) {
    const auto start = text_.find(fmt::format("START_{}\n", name));
    if (start == std::string_view::npos) return complain(fmt::format("it has no table {}", name));
    const auto end = text_.find(fmt::format("\nEND_{}", name), start);
    if (end == std::string_view::npos) complain(fmt::format("its table {} has no end", name));
    // The last row of a table without an end may be cut anywhere.
    const auto table = text_.substr(start, std::min(end, text_.rfind('\n')) - start);
    Mistakes mistakes;
    read_csv(name, table, columns, mistakes, [&](int line, const Cells& cells) {
      if (!add(cells)) complain(fmt::format("line {} cannot be read", count_newlines(text_.substr(0, start)) + line));
    });
    if (!mistakes.empty()) complain(mistakes.to_error().message);
  }

  SubnetNode* node_at(const std::string& guid) {
    const auto found = reading_.value.nodes.find(parse_guid(guid).value_or(Guid{}));
    return found == reading_.value.nodes.end() ? nullptr : &found->second;
  }

  bool add_node(const Cells& cells) {
    const auto guid = parse_guid(cells[0]);
    if (!guid) return false;
    SubnetNode& node = reading_.value.node(*guid);
    node.is_listed = true;
    node.description = cells[1];
    node.is_switch = cells[2] == "2";
    node.model = parse_number<std::uint32_t>(cells[3]).value_or(0);
    return true;
  }

  bool add_port(const Cells& cells) {
    SubnetNode* node = node_at(cells[0]);
    const auto number = parse_number<std::uint8_t>(cells[1]);
    if (node == nullptr || !number) return false;
    if (node->is_switch) node->port(*number).link.state = LinkState::no_link;
    rates_[{node->guid, *number}] = {lanes_of_width(parse_number<int>(cells[2]).value_or(0)),
                                     generation_of_speed(parse_number<int>(cells[3]).value_or(0))};
    return true;
  }

  bool add_link(const Cells& cells) {
    SubnetNode* near = node_at(cells[0]);
    SubnetNode* far = node_at(cells[2]);
    const auto near_port = parse_number<std::uint8_t>(cells[1]);
    const auto far_port = parse_number<std::uint8_t>(cells[3]);
    if (near == nullptr || far == nullptr || !near_port || !far_port) return false;
    const auto [lanes, generation] = rates_[{near->guid, *near_port}];
    connect_ports(*near, *near_port, *far, *far_port, lanes, generation);
    return true;
  }

  std::string_view text_;
  Reading<Subnet> reading_;
  std::map<std::pair<Guid, int>, std::pair<int, std::string_view>> rates_;  // each port's lanes and generation
};

}  // namespace

std::optional<Reading<Subnet>> read_ibdiagnet_db(std::string_view text) {
  if (!contains(text, "START_NODES\nNode")) return std::nullopt;
  return IbdiagnetDbReader(text).read();
}

}  // namespace starctl
