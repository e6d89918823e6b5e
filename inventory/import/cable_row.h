#pragma once

#include <array>
#include <optional>
#include <string>

#include "inventory/import/sheet.h"

namespace starctl {

// One row of a sheet that is under a header, with its cells by field.
struct CableRow {
  int line = 0;
  std::array<std::string, enum_names(SheetField{}).size()> cells{};
  std::array<bool, 2> is_filled_down{};
  std::array<bool, 2> has_rack_from_above{};

  std::string& operator[](SheetField field) { return cells.at(index_of(field)); }
  const std::string& operator[](SheetField field) const { return cells.at(index_of(field)); }
  const std::string& device(std::size_t end) const { return (*this)[of_end(SheetField::a_device, end)]; }
  const std::string& port(std::size_t end) const { return (*this)[of_end(SheetField::a_port, end)]; }
  std::array<std::string, 2> ends() const { return {device(0) + ":" + port(0), device(1) + ":" + port(1)}; }
};

// Why the row is not part of a fabric, if its cells say so.
std::optional<Aside> purpose_of_row(const CableRow& row);

// The same, by the cable's type alone. A word in a part's description, as in "OSFP high power", does not outweigh a
// network port or a fabric's speed.
std::optional<Aside> purpose_of_medium(const CableRow& row);

}  // namespace starctl
