#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "inventory/import/cable_row.h"
#include "inventory/import/port_ranges.h"
#include "inventory/import/sheet.h"
#include "inventory/import/sheet_speed.h"

namespace starctl {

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
  void add_named(const CableRow& row);
  void check_rack(const CableRow& row, std::size_t end, const ListedDevice& device);
  void add_cable(const CableRow& row);
  Port port_from(const CableRow& row, std::size_t end);
  SheetSpeed speed_of(const CableRow& row);

  std::array<std::optional<bool>, 2> lists_switches_;
  Listing& listing_;
  std::size_t first_;
  std::unordered_map<std::string, Result<Names>> ports_;
  std::unordered_map<std::string, SheetSpeed> speeds_;  // by the cells that give the speed
  std::set<std::string> in_two_racks_;
  HyphenatedNames hyphenated_;
  HyphenatedNames hyphenated_devices_;
  std::vector<CableRow> legs_;    // these wait until it is known how the table counts legs
  std::vector<CableRow> ranges_;  // these wait until all the table's names are known
};

}  // namespace starctl
