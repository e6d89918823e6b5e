#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "inventory/import/sheet.h"

namespace starctl {

// Finds cables in the columns that are not used: a second table beside the first, or a further end such as
// "Rail 1 Switch, Rail 1 Port". The listing is then partial.
class UnreadCables {
 public:
  UnreadCables(const SheetHeader& header, Listing& listing);

  void check(const TableRow& row);

 private:
  Listing& listing_;
  std::vector<std::pair<std::size_t, std::size_t>> ends_;  // the columns of a device and of its port
};

}  // namespace starctl
