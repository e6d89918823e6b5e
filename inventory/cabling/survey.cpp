#include "inventory/cabling/survey.h"

#include <algorithm>
#include <map>
#include <span>

#include "core/formats/decode_text.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

// A survey has the speed at which a link runs. One that is slower than most of its kind may be degraded.
void note_slow_links(std::size_t first, Listing& listing) {
  constexpr std::size_t kMostShown = 10;
  const auto cables = std::span(listing.cables).subspan(first);
  const auto is_uplink = [&](const ListedCable& cable) {
    return std::ranges::all_of(cable.ends, [&](const Port& end) { return listing[end.device].is_switch == true; });
  };
  std::map<bool, std::map<Speed, std::size_t>> counts;
  for (const ListedCable& cable : cables) {
    if (cable.speed) ++counts[is_uplink(cable)][*cable.speed];
  }
  std::size_t slow = 0;
  std::vector<std::string> shown;
  for (const ListedCable& cable : cables) {
    if (!cable.speed) continue;
    const auto& own = counts[is_uplink(cable)];
    const Speed usual =
        std::ranges::max_element(own, {}, [](const auto& each) { return std::pair(each.second, each.first); })->first;
    if (*cable.speed < usual && ++slow <= kMostShown)
      shown.push_back(
          fmt::format("{} at {}, not {}", listing.end_text(cable.ends[0]), to_string(*cable.speed), to_string(usual)));
  }
  if (slow > 0)
    listing.notes.push_back(
        fmt::format("{} slower than most, and so planned: {}{}. If a link is degraded, correct its speed in the plan",
                    counted(slow, "link is", "links are"), join(shown, "; "), slow > kMostShown ? "; and more" : ""));
}

}  // namespace

std::string SeenNode::shown_name() const {
  if (!name.empty()) return name;
  if (guids.empty()) return description.empty() ? "an unnamed device" : description;
  return fmt::format("{}{}", is_switch == true ? "switch-" : "adapter-", to_string(guids.front()).substr(2));
}

SeenNodeId Survey::add(SeenNode node) {
  nodes.push_back(std::move(node));
  return id_at<SeenNodeId>(nodes.size() - 1);
}

SeenPortId Survey::add(SeenPort port) {
  const auto id = id_at<SeenPortId>(ports.size());
  nodes[index_of(port.node)].ports.push_back(id);
  ports.push_back(std::move(port));
  return id;
}

void Survey::link(SeenPortId a, SeenPortId b) {
  (*this)[a].peer = b;
  (*this)[b].peer = a;
  (*this)[a].up = (*this)[b].up = true;
}

Survey survey_of(const Inventory& observed) {
  Survey survey{.exhaustive = {Transport::roce, Transport::infiniband, Transport::ethernet}};
  survey.ports.reserve(observed.port_count());
  for (const Device& device : observed.devices()) {
    SeenNode node{.name = device.name, .is_switch = !device.is_host(), .sight = Sight::linked_ports};
    if (const auto guid = parse_guid(device.guid)) node.guids = {*guid};
    survey.add(std::move(node));
  }
  for (std::size_t i = 0; i < observed.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    survey.add(SeenPort{.node = id_at<SeenNodeId>(index_of(observed[port].device)),
                        .name = observed[port].name,
                        .up = true,
                        .speed = observed.planned_speed(cable_of(port)),
                        .peer = id_at<SeenPortId>(index_of(peer_of(port)))});
  }
  return survey;
}

void add_to_listing(const Survey& survey, Listing& listing) {
  const std::size_t first = listing.cables.size();
  const auto end_of = [&](const SeenPort& port) {
    const SeenNode& node = survey[port.node];
    const DeviceId id = listing.device(node.shown_name());
    ListedDevice& device = listing[id];
    device.is_switch = node.is_switch;
    device.os = node.name.empty() && node.is_switch != true ? Os::none : node.os;
    if (!node.guids.empty() && (node.is_switch == true || node.name.empty()))
      device.guid = to_string(node.guids.front());
    return Port{id, port.name};
  };
  const auto is_unusable = [&](const SeenPort& port) {
    const SeenNode& node = survey[port.node];
    return port.name.empty() || (node.name.empty() && node.guids.empty());
  };
  const auto manages = [&](const SeenPort& port) {
    return survey[port.node].is_switch == true && is_management_port(port.name);
  };
  for (std::size_t i = 0; i < survey.ports.size(); ++i) {
    const SeenPort& near = survey.ports[i];
    if (!near.peer || index_of(*near.peer) < i) continue;
    const SeenPort& far = survey[*near.peer];
    if (manages(near) || manages(far)) continue;
    if (is_unusable(near) || is_unusable(far)) {
      const SeenPort& known = is_unusable(near) ? far : near;
      listing.notes.push_back(
          fmt::format("{}:{} is left out: its neighbour reports no name", survey[known.node].shown_name(), known.name));
      listing.is_partial = true;
      continue;
    }
    listing.add(end_of(near), end_of(far), 0).speed = near.speed ? near.speed : far.speed;
  }
  note_slow_links(first, listing);
}

Result<NodeNames> parse_node_names(const std::string& file, std::string_view bytes) {
  const auto text = decode_text(bytes);
  if (!text) return Error{fmt::format("{}: {}", file, text.error().message)};
  NodeNames names;
  Mistakes mistakes;
  int number = 0;
  for (const auto whole : split_lines(*text)) {
    ++number;
    const auto line = trim(whole);
    if (line.empty() || line.starts_with('#')) continue;
    const auto first = split_words(line).front();
    auto name = trim(line.substr(first.size()));
    name = name.starts_with('"') ? name.substr(1, name.find('"', 1) - 1) : trim(name.substr(0, name.find(" #")));
    const auto guid = parse_guid(first);
    if (guid && !name.empty()) names[*guid] = name;
    if (!guid || name.empty())
      mistakes.add(file, number, "a line must be a GUID and a name, as in 0x2c5eab0300b87b40 \"leaf01\"");
  }
  if (!mistakes.empty()) return mistakes.to_error();
  return names;
}

std::string write_node_names(const NodeNames& names) {
  std::string text;
  for (const auto& [guid, name] : names) text += fmt::format("{} \"{}\"\n", to_string(guid), name);
  return text;
}

}  // namespace starctl
