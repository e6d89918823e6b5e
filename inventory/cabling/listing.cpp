#include "inventory/cabling/listing.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/host_set.h"
#include "inventory/cabling/guesses.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/spelling.h"
#include "inventory/writer.h"

namespace starctl {
namespace {

void rename_devices(Listing& listing, const ImportOptions& options) {
  for (const auto& [from, to] : options.renames) {
    bool found = false;
    for (ListedDevice& device : listing.devices) {
      if (lowercase(device.name) != lowercase(from)) continue;
      device.name = to;
      found = true;
    }
    if (!found)
      listing.mistakes.add("--map", 0,
                           fmt::format("'{}' is neither a column such as a_device nor a device of the sheet", from));
  }
}

void refuse_at_first_use(Listing& listing, DeviceId device, std::string_view cause) {
  for (const ListedCable& cable : listing.cables) {
    if (cable.ends[0].device == device || cable.ends[1].device == device)
      return listing.mistakes.add(listing.sources[cable.source], cable.line, cause);
  }
}

void merge_into(ListedDevice& into, const ListedDevice& other) {
  // Prefer the shortest spelling, then the most frequent, then the one in lower case.
  if (std::tuple(into.name.size(), other.mentions, other.name) >
      std::tuple(other.name.size(), into.mentions, into.name)) {
    into.name = other.name;
    into.mentions = other.mentions;
  }
  if (!into.is_switch) into.is_switch = other.is_switch;
  if (!into.role) into.role = other.role;
  if (!into.os) into.os = other.os;
  if (into.rack.empty()) into.rack = other.rack;
  if (into.guid.empty()) into.guid = other.guid;
  if (!into.aside) into.aside = other.aside;
  into.port_map.insert(other.port_map.begin(), other.port_map.end());
  into.is_panel = into.is_panel || other.is_panel;
  into.ports_listed_as_host += other.ports_listed_as_host;
  into.is_listed_as_switch = into.is_listed_as_switch || other.is_listed_as_switch;
}

void check_same_rack(Listing& listing, DeviceId id, const ListedDevice& other) {
  const ListedDevice& device = listing[id];
  if (device.rack.empty() || other.rack.empty() || port_key(device.rack) == port_key(other.rack)) return;
  const std::string clash =
      fmt::format("{} is in rack {}, but {} is in rack {}", device.name, device.rack, other.name, other.rack);
  if (!names_a_host(device.name)) return listing.notes.push_back(clash + "; they are taken for one device");
  if (!listing.mistakes.full()) refuse_at_first_use(listing, id, clash + "; give each device its own name");
}

// Merges leaf1 with LEAF1.example.com. Long names go first, so a short name is compared with all its longer forms.
void merge_spellings(Listing& listing) {
  std::vector<std::size_t> order(listing.devices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, [&](auto a, auto b) { return listing.devices[a].name.size() > listing.devices[b].name.size(); });
  NameIndex index;
  std::vector<ListedDevice> merged;
  std::vector<std::string> longest;
  std::vector<DeviceId> merged_id(order.size());
  for (const std::size_t place : order) {
    const ListedDevice& device = listing.devices[place];
    const auto same = index.candidates(device.name);
    if (same.size() > 1 && !listing.mistakes.full()) {
      refuse_at_first_use(listing, id_at<DeviceId>(place),
                          fmt::format("'{}' may be '{}' or '{}'; say which with --map {}={}", device.name,
                                      longest[same[0]], longest[same[1]], device.name, longest[same[0]]));
    }
    merged_id[place] = id_at<DeviceId>(same.empty() ? merged.size() : same.front());
    if (!same.empty()) {
      check_same_rack(listing, id_at<DeviceId>(place), merged[same.front()]);
      merge_into(merged[same.front()], device);
      continue;
    }
    index.add(device.name, merged.size());
    merged.push_back(device);
    longest.push_back(device.name);
  }
  for (ListedCable& cable : listing.cables) {
    for (Port& end : cable.ends) end.device = merged_id[index_of(end.device)];
  }
  listing.devices = std::move(merged);
}

void merge_into(Listing& listing, ListedCable& into, const ListedCable& again, bool reversed) {
  if (into.speed && again.speed && into.speed != again.speed) {
    listing.mistakes.add(listing.sources[again.source], again.line,
                         fmt::format("the cable is {} here, and {} at {}", to_string(*again.speed),
                                     to_string(*into.speed), listing.place(into.source, into.line)));
  }
  if (!into.speed) into.speed = again.speed;
  if (into.label.empty()) into.label = again.label;
  for (std::size_t end = 0; end < 2; ++end) {
    if (!into.ends.at(end).address) into.ends.at(end).address = again.ends.at(reversed ? 1 - end : end).address;
  }
}

// For each cable end (index 2 * cable + side), returns the index of the first end that uses the same port.
std::vector<std::size_t> first_uses(const Listing& listing) {
  std::vector<std::vector<std::size_t>> ends_at(listing.devices.size());
  std::vector<std::size_t> first(listing.cables.size() * 2);
  const auto end_at = [&](std::size_t place) -> const Port& { return listing.cables[place / 2].ends.at(place % 2); };
  for (std::size_t place = 0; place < first.size(); ++place) ends_at[index_of(end_at(place).device)].push_back(place);
  // A fabric has few distinct port names, so each name's key is computed once.
  std::unordered_map<std::string_view, std::size_t> key_of_name;
  std::unordered_map<std::string, std::size_t> keys;
  std::vector<std::optional<std::size_t>> use_of_key;
  for (const auto& places : ends_at) {
    for (const std::size_t place : places) {
      const auto [known, is_new] = key_of_name.try_emplace(end_at(place).name);
      if (is_new) known->second = keys.try_emplace(loose_port_key(known->first), keys.size()).first->second;
      use_of_key.resize(keys.size());
      auto& use = use_of_key[known->second];
      if (!use || end_at(*use).device != end_at(place).device) use = place;
      first[place] = use.value_or(place);
    }
  }
  return first;
}

// `use` and `first_use` are indices of cable ends. If the reading of either row may be the cause, the import fails.
void report_reused_port(Listing& listing, std::size_t use, std::size_t first_use) {
  ListedCable& cable = listing.cables[use / 2];
  const ListedCable& earlier = listing.cables[first_use / 2];
  cable.ends.at(use % 2).name = earlier.ends.at(first_use % 2).name;
  const std::string clash = fmt::format("{} already has another cable at {}", listing.end_text(cable.ends.at(use % 2)),
                                        listing.place(earlier.source, earlier.line));
  const std::string& source = listing.sources[cable.source];
  if (cable.is_splitter_leg && earlier.is_splitter_leg) {
    listing.mistakes.add(source, cable.line,
                         clash + "; each leg of a splitter needs its own port name, such as swp1s0 and swp1s1");
  } else if (cable.is_filled_down.at(use % 2) || earlier.is_filled_down.at(first_use % 2)) {
    listing.mistakes.add(source, cable.line, clash + ", if a blank cell means the device above it; write the name out");
  } else {
    listing.notes.push_back(fmt::format("{}: {}; both are kept", listing.place(cable.source, cable.line), clash));
  }
}

void merge_repeats(Listing& listing) {
  const auto first = first_uses(listing);
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> clashes;  // cables that share a port with an earlier one
  std::vector<bool> is_repeat(listing.cables.size());
  for (std::size_t i = 0; i < listing.cables.size(); ++i) {
    const std::size_t a = first[2 * i];
    const std::size_t b = first[2 * i + 1];
    if (a == 2 * i && b == 2 * i + 1) continue;
    ListedCable& cable = listing.cables[i];
    if (a == b)
      listing.mistakes.add(listing.sources[cable.source], cable.line,
                           "both ends are " + listing.end_text(cable.ends[0]));
    const std::size_t same = a / 2 == b / 2 ? a / 2 : clashes.try_emplace(std::minmax(a, b), i).first->second;
    is_repeat[i] = same != i;
    if (is_repeat[i]) merge_into(listing, listing.cables[same], cable, first[2 * same] != a);
    if (is_repeat[i]) continue;
    ++listing.reused_ports;
    for (const std::size_t use : {2 * i, 2 * i + 1}) {
      if (first[use] / 2 != i) report_reused_port(listing, use, first[use]);
    }
  }
  std::size_t place = 0;
  const std::size_t repeats =
      std::erase_if(listing.cables, [&](const ListedCable& /*cable*/) { return is_repeat[place++]; });
  if (repeats > 0)
    listing.notes.push_back(
        fmt::format("{} a cable that is listed earlier", counted(repeats, "row repeats", "rows repeat")));
}

// A plane gets the most common speed of its cables, unless some cable has no speed.
void add_planes_and_cables(Listing& listing, const ImportOptions& options, const std::vector<DeviceId>& ids,
                           Inventory& inventory) {
  std::vector<std::string> names;
  if (std::ranges::any_of(listing.cables, [](const auto& cable) { return cable.plane.empty(); }))
    names = {options.plane};
  std::vector<std::map<std::optional<Speed>, std::size_t>> speeds;
  const auto plane_of = [&](const ListedCable& cable) {
    const std::string& name = cable.plane.empty() ? options.plane : cable.plane;
    const auto place = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (place == names.size()) names.push_back(name);
    speeds.resize(names.size());
    return place;
  };
  for (const ListedCable& cable : listing.cables) {
    const std::size_t plane = plane_of(cable);
    ++speeds[plane][cable.speed];
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto most =
        std::ranges::max_element(speeds[i], [](const auto& a, const auto& b) { return a.second < b.second; });
    inventory.add_plane({.name = names[i],
                         .transport = listing.transport_of.at(names[i]),
                         .speed = speeds[i].contains(std::nullopt) ? std::nullopt : most->first,
                         .sheet = kCablesFile});
  }
  inventory.reserve_cables(listing.cables.size());
  for (ListedCable& cable : listing.cables) {
    const auto plane = id_at<PlaneId>(plane_of(cable));
    for (Port& end : cable.ends) end.device = ids[index_of(end.device)];
    if (!inventory[cable.ends[0].device].is_host() && inventory[cable.ends[1].device].is_host())
      std::swap(cable.ends[0], cable.ends[1]);
    inventory.add_cable({plane, std::move(cable.ends),
                         cable.speed == inventory[plane].speed ? std::nullopt : cable.speed, std::move(cable.label),
                         std::move(cable.rack), static_cast<int>(inventory.cables().size()) + 2});
  }
  listing.cables = std::vector<ListedCable>();
}

}  // namespace

DeviceId Listing::device(const std::string& name) {
  const auto [entry, is_new] = by_name_.try_emplace(name, id_at<DeviceId>(devices.size()));
  if (is_new) devices.push_back({name});
  ++(*this)[entry->second].mentions;
  return entry->second;
}

ListedCable& Listing::add(Port a, Port b, int line) {
  for (Port* end : {&a, &b}) {
    const std::string& name = (*this)[end->device].name;
    if (const auto own = without_device(end->name, name); own.size() < end->name.size()) end->name = std::string(own);
    if (name.size() > kMaxNameLength || has_control_character(name) || has_control_character(end->name))
      refuse(line, "a name is too long, or contains a line break or another control character");
  }
  return cables.emplace_back(
      ListedCable{.ends = {std::move(a), std::move(b)}, .source = sources.size() - 1, .line = line});
}

bool matches_any_pattern(const ListedDevice& device, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(
      patterns, [&](const auto& pattern) { return matches_wildcard(lowercase(device.name), lowercase(pattern)); });
}

Outcome merge_device_names(Listing& listing, const ImportOptions& options) {
  if (!listing.mistakes.empty()) return listing.mistakes.to_error();
  // Refuse early: merging spellings needs much memory, and cannot reduce this many names to the limit.
  if (listing.devices.size() > 4 * kMaxSetSize)
    return Error{fmt::format("{}: there are more than {}", listing.sources.back(), counted(kMaxSetSize, "device"))};
  rename_devices(listing, options);
  merge_spellings(listing);
  return listing.mistakes.empty() ? Outcome(Done{}) : listing.mistakes.to_error();
}

Result<Inventory> build_inventory(Listing& listing, const ImportOptions& options) {
  if (!listing.mistakes.empty()) return listing.mistakes.to_error();
  if (listing.cables.empty()) {
    listing.notes.push_back(join(listing.sources, ", ") + ": there is no cable between two network ports");
    return Error{join(listing.notes, "\n")};
  }
  merge_repeats(listing);
  if (listing.devices.size() > kMaxSetSize) listing.refuse(0, "there are more than " + counted(kMaxSetSize, "device"));
  guess_devices(listing, options);
  if (!listing.mistakes.empty()) return listing.mistakes.to_error();

  std::vector<std::size_t> order(listing.devices.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](auto a, auto b) {
    const ListedDevice& left = listing.devices[a];
    const ListedDevice& right = listing.devices[b];
    return left.role == right.role ? natural_less(left.name, right.name) : left.role < right.role;
  });
  Inventory inventory;
  inventory.name = options.name;
  std::vector<DeviceId> ids(order.size());
  for (const std::size_t place : order) {
    const ListedDevice& device = listing.devices[place];
    const auto id = inventory.add_device({.name = device.name,
                                          .role = device.role.value_or(Role::host),
                                          .os = device.os.value_or(Os::linux),
                                          .guid = device.guid,
                                          .rack = device.rack,
                                          .port_map = device.port_map});
    ids[place] = id.value_or(DeviceId{});
  }
  add_planes_and_cables(listing, options, ids, inventory);
  return inventory;
}

Result<Inventory> inventory_from(Listing& listing, const ImportOptions& options) {
  const auto merged = merge_device_names(listing, options);
  return merged ? build_inventory(listing, options) : merged.error();
}

}  // namespace starctl
