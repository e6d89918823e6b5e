#pragma once

#include <optional>
#include <string_view>

#include "core/result.h"
#include "inventory/inventory.h"

namespace starctl {

struct SheetSpeed {
  std::optional<Speed> link{};  // empty if the cell has no speed
  std::optional<Speed> cage{};  // set for a splitter: the speed of all its legs together
  std::optional<Transport> transport{};
};

// Reads a cell such as 400G, 200000, "200G HDR" or "800G to 2x400G". It is an error if it may mean two speeds.
Result<SheetSpeed> parse_sheet_speed(std::string_view cell);

// Whether a speed or a cable's type, such as "Breakout" or "OSFP to 2xQSFP112", is that of a splitter.
bool names_a_splitter(std::string_view cell);

// The speed of a row whose cable's type names a splitter. `stated` may be the speed of the whole, or of the leg.
Result<SheetSpeed> speed_in_splitter(const SheetSpeed& stated, std::string_view type);

}  // namespace starctl
