#include "inventory/cable_sheet.h"

#include <algorithm>

#include "core/formats/csv.h"
#include "core/formats/decode_text.h"
#include "core/text.h"

namespace starctl {
namespace {

enum Column : std::uint8_t { a_device, a_port, b_device, b_port, plane, speed, a_address, b_address, label, rack };
const std::vector<CsvColumn> kColumns = {{"a_device", true}, {"a_port", true}, {"b_device", true}, {"b_port", true},
                                         {"plane"},          {"speed"},        {"a_address"},      {"b_address"},
                                         {"label"},          {"rack"}};

class SheetReader {
 public:
  SheetReader(const std::string& file, Inventory& inventory, Mistakes& mistakes)
      : file_(file), inventory_(inventory), mistakes_(mistakes) {
    for (std::size_t i = 0; i < inventory.planes().size(); ++i) {
      if (inventory.planes()[i].sheet == file) planes_.push_back(id_at<PlaneId>(i));
    }
  }

  void add_row(int line, const std::vector<std::string>& cells) {
    line_ = line;
    std::vector<std::string> blank;
    for (const Column column : {a_device, a_port, b_device, b_port}) {
      if (cells[column].empty()) blank.emplace_back(kColumns[column].name);
    }
    if (!blank.empty())
      return complain(
          fmt::format("the row has no {}{}", join(blank, ", "), blank.size() == 3 ? "; start a note with '# '" : ""));
    auto a = end_from(cells[a_device], cells[a_port], cells[a_address]);
    auto b = end_from(cells[b_device], cells[b_port], cells[b_address]);
    const auto owner = plane_from(cells[plane]);
    std::optional<Speed> own_speed;
    if (!cells[speed].empty()) {
      const auto parsed = parse_speed(cells[speed]);
      if (parsed) own_speed = *parsed;
      if (!parsed) complain(parsed.error().message);
    }
    if (a && b && owner)
      inventory_.add_cable({*owner, {std::move(*a), std::move(*b)}, own_speed, cells[label], cells[rack], line});
  }

 private:
  void complain(std::string_view cause) { mistakes_.add(file_, line_, cause); }

  std::optional<Port> end_from(const std::string& name, const std::string& port, const std::string& address) {
    const auto device = inventory_.find_device(name);
    if (!device) {
      complain(fmt::format("'{}' is not among the inventory's hosts and switches{}", name,
                           mistakes_.full() ? "" : did_you_mean(name, inventory_.device_names())));
      return std::nullopt;
    }
    Port end{*device, port, parse_interface_address(address)};
    if (!address.empty() && !end.address)
      complain(fmt::format("'{}' is not an address such as 198.18.0.1/31 or 2001:db8::1/64", address));
    return end;
  }

  std::optional<PlaneId> plane_from(const std::string& name) {
    if (name.empty() && planes_.size() == 1) return planes_.front();
    const auto named = inventory_.find_plane(name);
    if (named && std::ranges::find(planes_, *named) != planes_.end()) return named;
    complain(name.empty() ? "several planes use this sheet, so each row needs its 'plane'"
                          : fmt::format("no plane '{}' uses this sheet{}", name,
                                        named ? "" : did_you_mean(name, inventory_.plane_names())));
    return std::nullopt;
  }

  const std::string& file_;
  Inventory& inventory_;
  Mistakes& mistakes_;
  std::vector<PlaneId> planes_;
  int line_ = 0;
};

}  // namespace

void read_cable_sheet(const std::string& file, std::string_view bytes, Inventory& inventory, Mistakes& mistakes) {
  SheetReader reader(file, inventory, mistakes);
  inventory.reserve_cables(inventory.cables().size() + std::min(count_newlines(bytes), TextLimits().lines) + 1);
  read_csv(file, bytes, kColumns, mistakes, [&](int line, const auto& cells) { reader.add_row(line, cells); });
}

std::string edit_cable_sheet(std::string_view text, const CsvEdits& edits) { return edit_csv(text, kColumns, edits); }

std::string write_cable_sheet(const Inventory& inventory) {
  std::vector<std::string> headings;
  headings.reserve(kColumns.size());
  for (const CsvColumn& column : kColumns) headings.emplace_back(column.name);
  std::string sheet = csv_row(headings);
  const auto text_of = [](const auto& value) { return value ? to_string(*value) : std::string(); };
  for (const Cable& cable : inventory.cables()) {
    const auto& [a, b] = cable.ends;
    sheet += csv_row({inventory[a.device].name, a.name, inventory[b.device].name, b.name, inventory[cable.plane].name,
                      text_of(cable.speed), text_of(a.address), text_of(b.address), cable.label, cable.rack});
  }
  return sheet;
}

}  // namespace starctl
