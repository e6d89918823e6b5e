#include "inventory/import/patch_panels.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "core/host_set.h"
#include "core/text.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

// In this file, a place is the index of a cable's end: 2 * cable + side.
const Port& port_at(const Listing& listing, std::size_t place) { return listing.cables[place / 2].ends.at(place % 2); }

// A panel's port, such as "Front 12", "12R" or just "12".
struct PanelPort {
  Termination side = Termination::interface;  // if the sheet does not tell the sides apart
  std::string position;
};

PanelPort panel_port(const std::string& name, Termination stated) {
  static const RE2 side_word(R"re((^|[^a-z])(?:(front|vorne|f|in|前)|(rear|back|hinten|r|out|后|後))($|[^a-z]))re");
  static const RE2 filler(R"re(port|[^\pL\pN/]|^/|/$)re");
  std::string position = lowercase(name);
  std::string front;
  if (std::string before; RE2::PartialMatch(position, side_word, &before, &front) && stated == Termination::interface)
    stated = front.empty() ? Termination::rear_port : Termination::front_port;
  RE2::Replace(&position, side_word, "\\1\\4");
  RE2::GlobalReplace(&position, filler, "");
  return {stated, port_key(position)};
}

using PanelPositions = std::unordered_map<std::string_view, std::string>;  // by port name, as a cache

// Whether each port has two cables that lead to different places. A host with a slot column missing looks the same, but
// has only leaves around it.
bool is_cabled_like_a_panel(const Listing& listing, const std::vector<std::size_t>& places, PanelPositions& positions) {
  const auto position_at = [&](std::size_t place) -> const std::string& {
    const auto [known, is_new] = positions.try_emplace(port_at(listing, place).name);
    if (is_new) known->second = panel_port(port_at(listing, place).name, Termination::interface).position;
    return known->second;
  };
  const std::string& first = position_at(places.front());
  if (std::none_of(places.begin() + 1, places.end(), [&](std::size_t place) { return position_at(place) == first; }))
    return false;
  std::map<std::string_view, std::set<std::pair<DeviceId, std::string_view>>> far_ends;
  for (const std::size_t place : places)
    far_ends[position_at(place)].emplace(port_at(listing, place ^ 1U).device, port_at(listing, place ^ 1U).name);
  const auto is_no_leaf = [&](std::size_t place) {
    const Port& far = port_at(listing, place ^ 1U);
    const std::string& name = listing.devices[index_of(far.device)].name;
    return role_in(name) > Role::leaf || names_a_host(name) || style_of(far.name) == PortStyle::host ||
           style_of(far.name) == PortStyle::infiniband_host;
  };
  return far_ends.size() > 1 &&
         std::ranges::all_of(far_ends, [](const auto& port) { return port.second.size() == 2; }) &&
         std::ranges::any_of(places, is_no_leaf);
}

// No panel has a port such as swp1, eth0 or mlx5_0.
bool is_an_interface_name(std::string_view port) {
  const std::string plain = lowercase(port);
  return std::ranges::any_of(Keys{"swp", "et", "en", "mlx", "ib", "rail", "hca", "nic", "cx", "gi"},
                             [&](std::string_view start) { return plain.starts_with(start); });
}

void find_panels(Listing& listing, const ImportOptions& options) {
  std::vector<std::vector<std::size_t>> places(listing.devices.size());
  for (std::size_t place = 0; place < listing.cables.size() * 2; ++place) {
    places[index_of(port_at(listing, place).device)].push_back(place);
  }
  PanelPositions positions;
  for (std::size_t i = 0; i < places.size(); ++i) {
    ListedDevice& device = listing.devices[i];
    if (places[i].empty()) continue;
    const bool is_open =
        !device.is_switch && !device.role && !is_an_interface_name(port_at(listing, places[i].front()).name);
    const auto looks_like_one = [&] {
      return names_a_panel(device.name) || (is_cabled_like_a_panel(listing, places[i], positions) &&
                                            !names_a_switch(device.name) && !names_a_host(device.name));
    };
    device.is_panel = device.is_panel || matches_any_pattern(device, options.panels) || (is_open && looks_like_one());
    if (matches_any_pattern(device, options.hosts) || matches_any_pattern(device, options.switches))
      device.is_panel = false;
  }
  for (const auto& pattern : options.panels) {
    if (std::ranges::none_of(listing.devices, [&](const auto& each) { return matches_any_pattern(each, {pattern}); }))
      listing.mistakes.add("--panels", 0, "no device is named " + pattern);
  }
}

class PanelTracer {
 public:
  explicit PanelTracer(const Listing& listing) : listing_(listing) {
    std::set<std::array<std::pair<DeviceId, std::string>, 2>> listed;
    for (std::size_t i = 0; i < listing.cables.size(); ++i) {
      if (!is_at_panel(2 * i) && !is_at_panel(2 * i + 1)) continue;
      const auto key = [&](std::size_t place) {
        return std::pair(port_at(listing, place).device,
                         fmt::format("{} {}", port_at(listing, place).name, index_of(side_at(place))));
      };
      // A cable that is listed from both ends counts once.
      if (!listed.insert({std::min(key(2 * i), key(2 * i + 1)), std::max(key(2 * i), key(2 * i + 1))}).second) continue;
      patches_.push_back(i);
      for (const std::size_t place : {2 * i, 2 * i + 1}) {
        if (!is_at_panel(place)) continue;
        const PanelPort port = panel_port(port_at(listing, place).name, side_at(place));
        sides_[{port_at(listing, place).device, port.side}].emplace(port.position, place);
      }
    }
  }

  const std::vector<std::size_t>& patches() const { return patches_; }
  bool is_at_panel(std::size_t place) const {
    return side_at(place) != Termination::interface ||
           listing_.devices[index_of(port_at(listing_, place).device)].is_panel;
  }

  // Follows the patch cables from an interface. Returns the far place of each; the last is an interface too, unless
  // the path is lost there.
  std::vector<std::size_t> trace(std::size_t from) {
    std::vector<std::string> positions;  // front ports that were entered on the way into a shared rear port
    std::vector<std::size_t> path{from ^ 1U};
    while (is_at_panel(path.back()) && path.size() <= patches_.size()) {
      const auto next = across_panel(path.back(), positions);
      if (!next) break;
      path.push_back(*next ^ 1U);
    }
    return path;
  }

 private:
  Termination side_at(std::size_t place) const { return listing_.cables[place / 2].terminations.at(place % 2); }

  std::optional<std::size_t> across_panel(std::size_t place, std::vector<std::string>& positions) {
    const DeviceId panel = port_at(listing_, place).device;
    auto [side, position] = panel_port(port_at(listing_, place).name, side_at(place));
    const auto& rears = sides_[{panel, Termination::rear_port}];
    const auto& fronts = sides_[{panel, Termination::front_port}];
    const bool at_front = side == Termination::front_port;
    // A rear port with a front port's number is no trunk, but the only one that is patched so far.
    const bool has_trunk = rears.size() == 1 && side != Termination::interface &&
                           (at_front ? fronts.size() > 1 && (side_at(place) != Termination::interface ||
                                                             !fronts.contains(rears.begin()->first))
                                     : !positions.empty());
    if (has_trunk && at_front) positions.push_back(std::exchange(position, rears.begin()->first));
    if (has_trunk && !at_front) {
      position = positions.back();
      positions.pop_back();
    }
    const auto& other_side = side == Termination::interface ? sides_[{panel, side}] : at_front ? rears : fronts;
    std::vector<std::size_t> found;
    for (auto [each, end] = other_side.equal_range(position); each != end; ++each) {
      if (each->second != place) found.push_back(each->second);
    }
    // The two sides may name their ports differently, such as LC3 and MPO3.
    const auto digits_of = [](std::string name) {
      std::erase_if(name, [](char letter) { return !is_digit(letter) && letter != '/'; });
      return name;
    };
    const bool tries_numbers = found.empty() && side_at(place) != Termination::interface;
    for (auto each = other_side.begin(); tries_numbers && each != other_side.end(); ++each) {
      if (digits_of(each->first) == digits_of(position)) found.push_back(each->second);
    }
    return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
  }

  const Listing& listing_;
  std::vector<std::size_t> patches_;  // the cables that touch a panel
  std::map<std::pair<DeviceId, Termination>, std::multimap<std::string, std::size_t>> sides_;
};

// The link has the first cable's label, and the speed of the slowest.
ListedCable joined_cable(const Listing& listing, std::size_t from, const std::vector<std::size_t>& path) {
  ListedCable link = listing.cables[from / 2];
  link.ends = {port_at(listing, from), port_at(listing, path.back())};
  link.terminations = {};
  link.is_filled_down = {link.is_filled_down.at(from % 2),
                         listing.cables[path.back() / 2].is_filled_down.at(path.back() % 2)};
  for (const std::size_t place : path) {
    const ListedCable& part = listing.cables[place / 2];
    if (part.speed && (!link.speed || part.speed < link.speed)) link.speed = part.speed;
    if (!link.transport) link.transport = part.transport;
    if (link.label.empty()) link.label = part.label;
    if (link.plane.empty()) link.plane = part.plane;
    if (link.network.empty()) link.network = part.network;
  }
  return link;
}

}  // namespace

Termination termination_named(std::string_view type) {
  const NameWords words(type);
  if (words.has({"front", "frontport"})) return Termination::front_port;
  return words.has({"rear", "rearport"}) ? Termination::rear_port : Termination::interface;
}

std::optional<Aside> purpose_of_termination(std::string_view type) {
  const NameWords words(type);
  if (words.has({"power", "powerport", "poweroutlet", "powerfeed"})) return Aside::power;
  if (words.has({"console", "consoleport", "consoleserverport"})) return Aside::console;
  return words.has({"circuit", "circuits"}) ? std::optional(Aside::no_device) : std::nullopt;
}

void follow_patch_panels(Listing& listing, const ImportOptions& options) {
  find_panels(listing, options);
  PanelTracer tracer(listing);
  if (tracer.patches().empty()) return;
  std::map<std::size_t, ListedCable> links;  // by the index of their first cable
  std::set<std::size_t> followed;
  std::set<std::string> panels;
  for (const std::size_t cable : tracer.patches()) {
    const std::size_t from = tracer.is_at_panel(2 * cable) ? 2 * cable + 1 : 2 * cable;
    panels.insert(listing[port_at(listing, from ^ 1U).device].name);
    if (tracer.is_at_panel(from)) continue;
    const auto path = tracer.trace(from);
    for (const std::size_t place : path) followed.insert(place / 2);
    if (!tracer.is_at_panel(path.back())) {
      if (from < path.back()) links.emplace(cable, joined_cable(listing, from, path));
      continue;
    }
    listing.is_partial = true;
    listing.notes.push_back(
        fmt::format("{}: the path from {} is lost at {}, and is left out; exactly one other cable must go on from that "
                    "port of the panel",
                    listing.place(listing.cables[cable].source, listing.cables[cable].line),
                    listing.end_text(port_at(listing, from)), listing.end_text(port_at(listing, path.back()))));
  }
  for (const std::size_t cable : tracer.patches()) {
    if (!followed.contains(cable)) listing.set_apart(Aside::no_device, listing.cables[cable]);
  }
  listing.notes.push_back(
      fmt::format("{} became {}, assuming that the ports of these patch panels run straight through: {}",
                  counted(followed.size(), "patch cable"), counted(links.size(), "link"),
                  fold_host_set({panels.begin(), panels.end()})));
  std::vector<ListedCable> cables;
  for (std::size_t i = 0; i < listing.cables.size(); ++i) {
    if (links.contains(i)) cables.push_back(std::move(links.at(i)));
    if (!tracer.is_at_panel(2 * i) && !tracer.is_at_panel(2 * i + 1)) cables.push_back(listing.cables[i]);
  }
  listing.cables = std::move(cables);
}

}  // namespace starctl
