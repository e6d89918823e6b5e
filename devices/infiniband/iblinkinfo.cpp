#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "core/text.h"
#include "devices/infiniband/subnet_dump.h"

// iblinkinfo prints a line for each port. By default it names the neighbour only by LID, port and description, so a
// link is found by looking for the neighbour's own line. With --line it gives both GUIDs, but no node types.
namespace starctl {
namespace {

struct LinkInfoEnd {
  Guid guid{};  // an adapter has one for each port
  int lid = 0;
  int port = 0;
  std::string description{};

  auto address() const { return std::tuple(lid, port, description); }
};

struct LinkInfoLine {
  LinkInfoEnd own;
  bool is_under_a_switch = false;
  std::optional<LinkInfoEnd> far{};
  int lanes = 0;
  std::string_view generation{};
};

// iblinkinfo gives a lane's signalling rate, such as 53.125 Gbps.
std::string_view generation_at(double gigabits) {
  static const std::map<int, std::string_view> generations = {{2, "SDR"},  {5, "DDR"},  {10, "QDR"},  {14, "FDR"},
                                                              {25, "EDR"}, {53, "HDR"}, {106, "NDR"}, {212, "XDR"}};
  const auto found = generations.find(static_cast<int>(std::min(gigabits, 1e6)));
  return found == generations.end() ? "" : found->second;
}

class LinkInfoReader {
 public:
  std::optional<Reading<Subnet>> read(std::string_view text) && {
    int number = 0;
    for (const auto line : split_lines(text)) {
      ++number;
      if (!add_line(std::string(trim(line)))) reading_.cut_short = fmt::format("line {} is cut off", number);
    }
    if (lines_.empty()) return std::nullopt;
    for (const LinkInfoLine& line : lines_) add_port(line);
    for (const LinkInfoLine& line : lines_) {
      if (line.far) add_link(line);
    }
    return std::move(reading_);
  }

 private:
  // Returns false for a port's line that cannot be read.
  bool add_line(const std::string& text) {
    static const RE2 heading(R"re((Switch|CA|Router):?\s+(?:0x([0-9a-f]{16}) ?)?(.*):)re", RE2::Latin1);
    static const RE2 start(R"re((?:0x[0-9a-f]+\s+(?:".*"\s+)?)?\d+\s+\d+\[.*)re", RE2::Latin1);
    static const RE2 port(
        R"re((?:0x([0-9a-f]{16})\s+(?:"(.*)"\s+)?)?(\d+)\s+(\d+)\[[ \d]*\]\s*==\((.*)\)==>\s*(.*(?:\)|available")))re",
        RE2::Latin1);
    static const RE2 neighbour(R"re((?:0x([0-9a-f]{16})\s+)?(\d+)\s+(\d+)\[[ \d]*\]\s*"(.*)"\s*\(.*)re", RE2::Latin1);
    static const RE2 rate(R"re((\d+)X(?:\s+([\d.]+) Gbps)?)re", RE2::Latin1);
    std::string guid;
    std::string description;
    if (std::string type; RE2::FullMatch(text, heading, &type, &guid, &description)) {
      node_ = {{.guid = parse_guid(guid).value_or(Guid{}), .description = std::string(trim(description))},
               type == "Switch"};
      return true;
    }
    LinkInfoLine line = node_;
    std::string link;
    std::string rest;
    if (!RE2::FullMatch(text, port, &guid, &description, &line.own.lid, &line.own.port, &link, &rest))
      return !RE2::FullMatch(text, start);
    line.own.guid = parse_guid(guid).value_or(line.own.guid);
    if (line.own.guid == Guid{}) return false;
    if (!description.empty()) line.own.description = trim(description);
    if (LinkInfoEnd far; RE2::FullMatch(rest, neighbour, &guid, &far.lid, &far.port, &description)) {
      far.guid = parse_guid(guid).value_or(Guid{});
      far.description = trim(description);
      line.far = std::move(far);
    } else if (!contains(link, "Down/")) {
      reading_.cut_short =
          fmt::format("port {} of {} is up, but has no neighbour", line.own.port, line.own.description);
    }
    RE2::PartialMatch(link, rate, &line.lanes, &rest);
    line.generation = generation_at(parse_number<double>(rest).value_or(0));
    lines_.push_back(std::move(line));
    return true;
  }

  void add_port(const LinkInfoLine& line) {
    SubnetNode& node = reading_.value.node(line.own.guid);
    node.is_listed = true;
    node.description = line.own.description;
    node.port(line.own.port).link.state = LinkState::no_link;
    node.is_switch = line.is_under_a_switch || node.ports.size() > 1;
    by_address_.emplace(line.own.address(), &line);
  }

  void add_link(const LinkInfoLine& line) {
    const LinkInfoEnd far = line.far.value_or(LinkInfoEnd{});
    // Without a subnet manager, all LIDs are the same. Then only the line that points back is the neighbour's.
    std::vector<Guid> matches;
    for (auto [each, end] = by_address_.equal_range(far.address()); each != end && matches.size() < 2; ++each) {
      const LinkInfoLine& other = *each->second;
      if (other.far && other.far->address() == line.own.address() && (far.guid == Guid{} || far.guid == other.own.guid))
        matches.push_back(other.own.guid);
    }
    // --switches-only leaves out the adapters' own lines. An adapter's name then stands in for its GUID.
    static const RE2 adapter(R"re(\S+ (?:HCA-|mlx\d_|hfi1_|qib|ib[ps])\w+|.* Aggregation Node)re", RE2::Latin1);
    if (matches.empty() && RE2::FullMatch(far.description, adapter)) {
      const Guid guid = far.guid != Guid{} ? far.guid : Guid{++unlisted_adapters_};
      if (!reading_.value.nodes.contains(guid)) reading_.value.node(guid).description = far.description;
      matches = {guid};
    }
    if (matches.size() == 1)
      return connect_ports(reading_.value.node(line.own.guid), line.own.port, reading_.value.node(matches[0]), far.port,
                           line.lanes, line.generation);
    reading_.cut_short = fmt::format(
        matches.empty() ? fmt::runtime("port {} of '{}' is a neighbour, but has no line of its own")
                        : fmt::runtime("several nodes have the same LID and a port {} of '{}'; run iblinkinfo --line"),
        far.port, far.description);
  }

  Reading<Subnet> reading_;
  LinkInfoLine node_;  // what the last heading said
  std::vector<LinkInfoLine> lines_;
  std::multimap<std::tuple<int, int, std::string>, const LinkInfoLine*> by_address_;
  std::uint64_t unlisted_adapters_ = 0;
};

}  // namespace

std::optional<Reading<Subnet>> read_iblinkinfo(std::string_view text) { return LinkInfoReader().read(text); }

}  // namespace starctl
