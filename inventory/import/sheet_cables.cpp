#include "inventory/import/sheet_cables.h"

#include <algorithm>

#include "core/text.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/import/patch_panels.h"
#include "inventory/import/sheet_legs.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

// A slot and its port are one name, but "ens4f0" needs no slot. A slot such as U40 is a place in a rack.
std::string port_in_slot(const std::string& slot, const std::string& port) {
  const std::string pattern = name_pattern(port);
  const PortStyle style = style_of(port);
  const bool is_whole_name = is_ethernet_switch_style(style) || pattern.starts_with("en") ||
                             pattern.starts_with("eth") || pattern.starts_with("mlx") || pattern.starts_with("ib");
  if (is_whole_name || (slot == port && !is_digit(slot[0])) || name_pattern(slot) == "u#" || name_pattern(slot) == "#u")
    return port;
  return fmt::format("{}/{}", slot, port);
}

// A type or role may say what the device is, as "Host", "Leaf switch" and "PDU" do.
void describe_device(const std::string& kind, ListedDevice& device) {
  if (kind.empty() || contains(lowercase(kind), "dcim")) return;
  if (names_a_panel(kind)) device.is_panel = true;
  if (const auto aside = purpose_of_device(kind)) device.aside = aside;
  if (names_a_switch(kind) || names_a_host(kind)) device.is_switch = names_a_switch(kind);
  if (role_in(kind) > Role::host) device.role = role_in(kind);
}

std::vector<std::string> names_or_itself(const std::string& cell) {
  const auto names = names_in_cell(cell);
  return names ? *names : std::vector{cell};
}

// Gives both ends the same number of ports, where lanes explain the difference. The labels may give the count, and so
// may the `devices` of an end with one port.
Outcome match_lanes(std::array<std::vector<std::string>, 2>& ports, std::size_t labels, std::size_t devices) {
  const bool both_may_skip = may_skip_lanes(ports[0]) && may_skip_lanes(ports[1]);
  if (both_may_skip && labels == 1)
    return Error{"SONiC's port numbers skip lanes, so the number of cables is unclear; list the ports with commas"};
  const std::size_t count = both_may_skip ? labels : std::max(devices, std::min(ports[0].size(), ports[1].size()));
  for (auto& own : ports) {
    if (auto spaced = skipping_lanes(own, count)) own = std::move(*spaced);
    if (both_may_skip && own.size() != count) return Error{"the labels and the ports differ in number"};
  }
  return Done{};
}

// A link runs at the speed of its slower end. The speed column may have the cage's 800G, and the type the splitter.
Result<SheetSpeed> speed_in_row(const CableRow& row) {
  auto speed = parse_sheet_speed(row[SheetField::speed]);
  auto other = parse_sheet_speed(row[SheetField::other_speed]);
  if (!speed) return speed;
  if (!other) return other;
  if (other->link && (!speed->link || other->link < speed->link)) speed = other;
  return speed_in_splitter(*speed, row[SheetField::medium]);
}

}  // namespace

const Result<SheetCables::Names>& SheetCables::ports_in(const std::string& cell) {
  if (const auto known = ports_.find(cell); known != ports_.end()) return known->second;
  hyphenated_.observe(cell);
  return ports_.emplace(cell, names_in_cell(cell)).first->second;
}

void SheetCables::add(const CableRow& row) {
  if (has_leg(row) && !purpose_of_row(row)) return legs_.push_back(row);
  add_named(row);
}

void SheetCables::add_named(const CableRow& row) {
  bool has_range = false;
  for (std::size_t end = 0; end < 2; ++end) {
    const auto& ports = ports_in(row.port(end));
    has_range = has_range || !ports || ports->size() > 1 || row.device(end).find_first_of("[~") != std::string::npos;
  }
  if (has_range) return ranges_.push_back(row);
  if (const std::string& quantity = row[SheetField::quantity];
      parse_number<double>(quantity) > 1 && !purpose_of_row(row))
    listing_.refuse(row.line,
                    fmt::format("the quantity is {}, but the row names one cable; write the ports as ranges, or "
                                "leave the column out with --map quantity=none",
                                quantity));
  add_cable(row);
}

Result<std::vector<CableRow>> SheetCables::expanded(const CableRow& row) {
  std::array<Names, 2> ports;
  for (std::size_t end = 0; end < 2; ++end) {
    const auto& names = hyphenated_.has(row.port(end)) ? Names{row.port(end)} : ports_in(row.port(end));
    if (!names) return Error{fmt::format("'{}': {}", row.port(end), names.error().message)};
    ports.at(end) = *names;
  }
  const Names labels = names_or_itself(row[SheetField::label]);
  const std::size_t shorter = ports[0].size() < ports[1].size() ? 0 : 1;
  const std::size_t listed_devices = ports.at(shorter).size() == 1 ? names_or_itself(row.device(shorter)).size() : 1;
  if (const auto matched = match_lanes(ports, labels.size(), listed_devices); !matched) return matched.error();
  const std::size_t count = std::max(ports[0].size(), ports[1].size());
  std::vector<CableRow> rows(count, row);
  for (std::size_t end = 0; end < 2; ++end) {
    // An end with one port may have a range of devices instead. Otherwise a name such as r1-12 is only a name.
    const bool may_have_devices = (ports.at(end).size() < count && !hyphenated_devices_.has(row.device(end))) ||
                                  row.device(end).find_first_of("[~") != std::string::npos;
    const Names devices = may_have_devices ? names_or_itself(row.device(end)) : Names{row.device(end)};
    if (devices.size() > 1 && ports.at(end).size() > 1)
      return Error{"an end has ranges of both devices and ports, so their order is unclear; give each device a row"};
    if (devices.size() * ports.at(end).size() != count)
      return Error{fmt::format("'{}' and '{}' have different numbers of ports; give each cable its own two ports",
                               row.ends()[0], row.ends()[1])};
    if (count > 1 && !row[of_end(SheetField::a_address, end)].empty())
      return Error{"the row has several cables, but one address; give each cable a row"};
    for (std::size_t i = 0; i < count; ++i) {
      rows[i][of_end(SheetField::a_device, end)] = devices[i % devices.size()];
      rows[i][of_end(SheetField::a_port, end)] = ports.at(end)[i % ports.at(end).size()];
    }
  }
  for (std::size_t i = 0; i < count && labels.size() == count; ++i) rows[i][SheetField::label] = labels[i];
  return rows;
}

void SheetCables::finish() {
  constexpr std::size_t kMostCables = 2'000'000;
  name_legs(legs_, listing_);
  for (const CableRow& row : legs_) add_named(row);
  for (std::size_t i = 0; !ranges_.empty() && i < listing_.devices.size(); ++i)
    hyphenated_devices_.observe(listing_.devices[i].name);
  for (const CableRow& row : ranges_) {
    if (listing_.cables.size() > kMostCables)
      return listing_.refuse(row.line, "the ranges expand to more than " + counted(kMostCables, "cable"));
    const auto rows = expanded(row);
    if (!rows) {
      const auto purpose = purpose_of_row(row);
      purpose ? listing_.set_apart(*purpose, row.line, row.ends()) : listing_.refuse(row.line, rows.error().message);
      continue;
    }
    if (rows->size() > 1)
      listing_.note(row.line, fmt::format("{} to {} is read as {}", row.ends()[0], row.ends()[1],
                                          counted(rows->size(), "cable")));
    for (const CableRow& each : *rows) add_cable(each);
  }
  if (!ranges_.empty() || !legs_.empty())
    std::ranges::stable_sort(std::span(listing_.cables).subspan(first_), {}, &ListedCable::line);
}

void SheetCables::add_cable(const CableRow& row) {
  Port a = port_from(row, 0);
  ListedCable& cable = listing_.add(std::move(a), port_from(row, 1), row.line);
  const SheetSpeed speed = speed_of(row);
  cable.speed = speed.link;
  cable.is_splitter_leg = speed.cage.has_value();
  cable.transport = speed.transport;
  cable.plane = row[SheetField::plane];
  cable.network = row[SheetField::network];
  cable.label = row[SheetField::label];
  cable.rack = row[SheetField::rack];
  cable.is_filled_down = row.is_filled_down;
  for (std::size_t end = 0; end < 2; ++end) {
    if (const std::string& type = row[of_end(SheetField::a_type, end)]; !type.empty())
      cable.terminations.at(end) = termination_named(type);
  }
}

Port SheetCables::port_from(const CableRow& row, std::size_t end) {
  const std::string& slot = row[of_end(SheetField::a_slot, end)];
  const std::string& address = row[of_end(SheetField::a_address, end)];
  Port port{listing_.device(row.device(end)), slot.empty() ? row.port(end) : port_in_slot(slot, row.port(end)),
            address.empty() ? std::nullopt : parse_interface_address(address)};
  if (!address.empty() && !port.address)
    listing_.note(row.line, fmt::format("'{}' is not an IP address, and is left out", address));
  ListedDevice& device = listing_[port.device];
  if (device.rack.empty()) device.rack = row[of_end(SheetField::a_rack, end)];
  check_rack(row, end, device);
  const bool has_the_only_slot = !slot.empty() && row[of_end(SheetField::a_slot, 1 - end)].empty();
  if (lists_switches_.at(end) == false || has_the_only_slot) ++device.ports_listed_as_host;
  if (lists_switches_.at(end) == true) device.is_listed_as_switch = true;
  if (!device.is_switch) {
    describe_device(row[of_end(SheetField::a_role, end)], device);
    describe_device(row[of_end(SheetField::a_type, end)], device);
  }
  return port;
}

void SheetCables::check_rack(const CableRow& row, std::size_t end, const ListedDevice& device) {
  const SheetField field = of_end(SheetField::a_rack, end);
  const std::string& rack = row[field];
  if (rack.empty() || rack == device.rack || row.has_rack_from_above.at(end) ||
      port_key(rack) == port_key(device.rack) || purpose_of_row(row) || !in_two_racks_.insert(device.name).second)
    return;
  const std::string clash = fmt::format("{} is in rack {} here, and in {} above", device.name, rack, device.rack);
  // Real sheets mistype a switch's rack. Two switches of one name also show by using the same ports.
  if (!names_a_host(device.name) && !is_adapter_port(row.port(end)))
    return listing_.note(row.line, clash + "; it is taken for one device, in the first rack");
  listing_.refuse(
      row.line,
      clash + "; give each device its own name, or leave the racks out with --map a_rack=none --map b_rack=none");
}

SheetSpeed SheetCables::speed_of(const CableRow& row) {
  const std::string& stated = row[SheetField::speed];
  const std::string& other = row[SheetField::other_speed];
  const std::string& type = row[SheetField::medium];
  const std::string key = stated + '\n' + other + '\n' + type;
  if (const auto known = speeds_.find(key); known != speeds_.end()) return known->second;
  const auto speed = speed_in_row(row);
  const SheetSpeed result = speed ? *speed : SheetSpeed{};
  if (purpose_of_row(row)) return result;
  const bool type_splits = names_a_splitter(type);
  std::string text = fmt::format("'{}'", stated);
  if (!other.empty()) text += fmt::format(" with '{}'", other);
  if (type_splits) text = stated.empty() ? fmt::format("'{}'", type) : fmt::format("{} of a '{}'", text, type);
  if (!speed) {
    listing_.refuse(row.line, fmt::format("speed {} {}; write the speed of this one link, or leave the column out "
                                          "with --map speed=none",
                                          text, speed.error().message));
  } else if (result.link && (result.cage || type_splits)) {
    listing_.note(row.line,
                  fmt::format("{} is a splitter, so each of its rows is a leg of {}", text, to_string(*result.link)));
  } else if (!result.link && !stated.empty()) {
    listing_.note(row.line, fmt::format("'{}' is not a speed, and is left out here and below", stated));
  }
  return speeds_[key] = result;
}

}  // namespace starctl
