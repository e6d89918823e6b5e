#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/enum_names.h"
#include "core/result.h"

namespace starctl {

// What a column of a site's own sheet contains. Each b_ field must directly follow its a_ field.
enum class SheetField : std::uint8_t {
  a_device,
  b_device,
  a_port,
  b_port,
  a_rack,
  b_rack,
  a_address,
  b_address,
  a_type,
  b_type,
  speed,
  label,
  plane,
  rack,
  status,
  medium
};
constexpr auto enum_names(SheetField /*tag*/) {
  return names("a_device", "b_device", "a_port", "b_port", "a_rack", "b_rack", "a_address", "b_address", "a_type",
               "b_type", "speed", "label", "plane", "rack", "status", "medium");
}

constexpr SheetField of_end(SheetField field_of_a, std::size_t end) {
  return static_cast<SheetField>(static_cast<std::size_t>(field_of_a) + end);
}

// --map: a heading, or a column's number from 1.
using ColumnChoices = std::map<SheetField, std::string>;

using SheetColumns = std::map<SheetField, std::size_t>;

struct HeaderReading {
  int header_score = 0;  // how many of the four required columns the row seems to name
  Result<SheetColumns> columns;
};

// If there are no port columns, the device cells must contain DEVICE:PORT.
HeaderReading read_header(const std::vector<std::string>& headings, const ColumnChoices& choices);

}  // namespace starctl
