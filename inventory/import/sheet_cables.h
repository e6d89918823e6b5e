#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "inventory/import/port_ranges.h"
#include "inventory/import/sheet.h"
#include "inventory/import/sheet_speed.h"

namespace starctl {

// One row of a sheet that has both ends, with its cells by field. A slot is already part of its port.
struct CableRow {
  int line = 0;
  std::array<std::string, enum_names(SheetField{}).size()> cells{};
  std::array<bool, 2> is_filled_down{};

  std::string& operator[](SheetField field) { return cells.at(index_of(field)); }
  const std::string& operator[](SheetField field) const { return cells.at(index_of(field)); }
  const std::string& device(std::size_t end) const { return (*this)[of_end(SheetField::a_device, end)]; }
  const std::string& port(std::size_t end) const { return (*this)[of_end(SheetField::a_port, end)]; }
  std::array<std::string, 2> ends() const { return {device(0) + ":" + port(0), device(1) + ":" + port(1)}; }
};

// Why the row is not part of a fabric, if its cells say so.
std::optional<Aside> purpose_of_row(const CableRow& row);

// Turns the rows of one table into cables. A row with ranges becomes several.
class SheetCables {
 public:
  SheetCables(const HeaderReading& header, Listing& listing)
      : lists_switches_(header.lists_switches), listing_(listing), first_(listing.cables.size()) {}

  void add(const CableRow& row);
  void finish();

 private:
  using Names = std::vector<std::string>;

  const Result<Names>& ports_in(const std::string& cell);
  Result<std::vector<CableRow>> expanded(const CableRow& row);
  void add_cable(const CableRow& row);
  Port port_from(const CableRow& row, std::size_t end);
  const Result<SheetSpeed>& speed_in(const std::string& cell);
  SheetSpeed speed_of(const CableRow& row);

  std::array<std::optional<bool>, 2> lists_switches_;
  Listing& listing_;
  std::size_t first_;
  std::unordered_map<std::string, Result<Names>> ports_;
  std::unordered_map<std::string, Result<SheetSpeed>> speeds_;
  std::set<std::string> reported_speeds_;
  HyphenatedNames hyphenated_;
  std::vector<CableRow> ranges_;  // these wait until all the table's names are known
};

}  // namespace starctl
