#include "inventory/import/cable_row.h"

#include "inventory/cabling/name_clues.h"
#include "inventory/import/sheet_speed.h"

namespace starctl {
namespace {

bool has_fabric_speed(const CableRow& row) {
  const auto is_fast = [&](SheetField field) {
    const auto speed = parse_sheet_speed(row[field]);
    return !speed || speed->link >= kSlowestFabricLink;
  };
  return is_fast(SheetField::speed) || is_fast(SheetField::medium);
}

bool is_network_port(const std::string& port) {
  using enum PortStyle;
  const PortStyle style = style_of(port);
  return is_adapter_port(port) || style == swp || style == switch_lane || style == cage_and_lane;
}

}  // namespace

std::optional<Aside> purpose_of_medium(const CableRow& row) {
  const std::string& medium = row[SheetField::medium];
  const auto purpose = medium.empty() ? std::nullopt : purpose_of_kind(medium);
  if (!purpose) return purpose;
  // The cables of BMCs and of management do end at network ports.
  if (purpose == Aside::bmc || purpose == Aside::management)
    return contains(NameWords(medium).text(), " ") && has_fabric_speed(row) ? std::nullopt : purpose;
  return is_network_port(row.port(0)) || is_network_port(row.port(1)) || has_fabric_speed(row) ? std::nullopt : purpose;
}

std::optional<Aside> purpose_of_row(const CableRow& row) {
  for (std::size_t end = 0; end < 2; ++end) {
    if (const auto by_port = purpose_of_port(row[of_end(SheetField::a_slot, end)] + " " + row.port(end)))
      return by_port;
    const auto by_name = purpose_of_device(row.device(end));
    if (by_name && (by_name != Aside::power || !(is_adapter_port(row.port(end)) || has_fabric_speed(row))))
      return by_name;
  }
  const auto by_medium = purpose_of_medium(row);
  return by_medium ? by_medium : purpose_of_kind(row[SheetField::network]);
}

}  // namespace starctl
