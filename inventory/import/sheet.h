#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/enum_names.h"
#include "core/formats/csv.h"
#include "core/result.h"
#include "inventory/cabling/listing.h"

namespace starctl {

// What a column of a site's own sheet contains. Each b_ field must directly follow its a_ field.
enum class SheetField : std::uint8_t {
  a_device,
  b_device,
  a_port,
  b_port,
  a_slot,
  b_slot,
  a_cage,
  b_cage,
  a_leg,
  b_leg,
  a_rack,
  b_rack,
  a_address,
  b_address,
  a_type,
  b_type,
  a_role,
  b_role,
  speed,
  label,
  plane,
  network,
  rack,
  status,
  medium,
  quantity,
  leg,
  other_speed,
  remarks
};
constexpr auto enum_names(SheetField /*tag*/) {
  return names("a_device", "b_device", "a_port", "b_port", "a_slot", "b_slot", "a_cage", "b_cage", "a_leg", "b_leg",
               "a_rack", "b_rack", "a_address", "b_address", "a_type", "b_type", "a_role", "b_role", "speed", "label",
               "plane", "network", "rack", "status", "medium", "quantity", "leg", "other_speed", "remarks");
}

constexpr SheetField of_end(SheetField field_of_a, std::size_t end) {
  return static_cast<SheetField>(static_cast<std::size_t>(field_of_a) + end);
}

// The columns that --map chose, each as a heading or as a number that counts from 1. "none" leaves the field out.
using ColumnChoices = std::map<SheetField, std::string>;

using SheetColumns = std::map<SheetField, std::size_t>;

struct HeaderReading {
  int header_score = 0;  // how many of the four required columns the row seems to name
  Result<SheetColumns> columns;
  std::array<std::optional<bool>, 2> lists_switches{};  // set if an end's headings say "Switch", or "Server" or "HCA"

  std::size_t known_columns() const { return columns ? columns->size() : 0; }
};

// If there are no port columns, the device cells must contain DEVICE:PORT.
HeaderReading read_header(const std::vector<std::string>& headings, const ColumnChoices& choices);

struct SheetOptions {
  ColumnChoices columns{};
  std::string worksheet{};  // if empty, every worksheet with a header is read
  bool skip_incomplete = false;
  std::string encoding{};  // of text files; see decode_sheet
};

// The value of a formula cell that was saved without its result.
constexpr std::string_view kFormulaWithoutValue = "#FORMULA";

using NextRow = std::function<bool(TableRow&)>;

struct SheetHeader {
  TableRow row{};  // its line is 0 if the sheet has no header
  HeaderReading reading{0, Error{"no header row has two device columns and two port columns; name them with --map "
                                 "a_device=HEADING, and a_port, b_device and b_port"}};
  TableRow upper_row{};                 // of a header in two rows
  std::vector<std::string> headings{};  // of both rows together
};

// Finds the row, or pair of rows, near the top that looks most like a header.
SheetHeader find_sheet_header(const NextRow& next, const SheetOptions& options);

// Every row becomes a cable, a note or an error, or is set apart. Only blank rows and repeated headers are skipped
// silently.
void read_sheet(const NextRow& next, const SheetHeader& header, const SheetOptions& options, Listing& listing);

void read_workbook(std::string_view bytes, const SheetOptions& options, Listing& listing);

}  // namespace starctl
