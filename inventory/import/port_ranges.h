#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

namespace starctl {

// Replaces the signs that look like a hyphen.
std::string with_plain_hyphens(std::string text);

// The names in a cell such as swp61-64, Ethernet1/1-4/1, swp[1-4], rail0~7 or "swp1, swp2". A cell that is no range or
// list has one name. Ranges of devices and labels are written in the same ways.
Result<std::vector<std::string>> names_in_cell(std::string_view cell);

// A hyphen may also be part of a name, as in NIC1-2. It is, if the sheet has a name of the same pattern that cannot be
// a range, such as NIC1-1 or NIC2-1.
class HyphenatedNames {
 public:
  void observe(std::string_view port);
  bool has(std::string_view port) const;

 private:
  std::set<std::string> patterns_;
};

// SONiC numbers a port by its first lane, so Ethernet0-24 may be 4, 7, 13 or 25 ports.
bool may_skip_lanes(const std::vector<std::string>& ports);
// Returns `count` evenly spaced ports of such a range, if lanes explain that.
std::optional<std::vector<std::string>> skipping_lanes(const std::vector<std::string>& ports, std::size_t count);

}  // namespace starctl
