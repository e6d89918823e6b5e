#include "inventory/import/fill_down.h"

#include "core/text.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/import/sheet_speed.h"

namespace starctl {
namespace {

constexpr std::array kFieldsMergedWithADevice = {SheetField::plane, SheetField::network, SheetField::rack};

bool is_ditto(const std::string& cell) {
  return cell.size() <= 13 &&
         equals_any(lowercase(cell),
                    {"\"",   "''",    "^",          "〃",      "”",    "„",        "-\"-",      "ditto",
                     "dito", "dto.",  "同上",       "↑",       "same", "as above", "see above", "same as above",
                     "s.o.", "s. o.", "siehe oben", "wie oben"});
}

}  // namespace

void FillDown::fill(CableRow& row) {
  row.has_rack_from_above = {row[SheetField::a_rack].empty(), row[SheetField::b_rack].empty()};
  for (std::size_t end = 0; end < 2; ++end) {
    if (!fill_splitter(row, end)) fill_end(row, end);
  }
  const bool continues = row.is_filled_down[0] || row.is_filled_down[1];
  for (std::size_t i = 0; i < shared_above_.size(); ++i) {
    std::string& cell = row[kFieldsMergedWithADevice.at(i)];
    if (cell.empty() ? continues : is_ditto(cell)) cell = shared_above_.at(i);
    shared_above_.at(i) = cell;
  }
  fill_speed(row);
  row_above_ = row;
}

// A splitter's device and port may both be merged over its legs.
bool FillDown::fill_splitter(CableRow& row, std::size_t end) const {
  if (!row.port(end).empty() || row.port(1 - end).empty() || row_above_.port(end).empty()) return false;
  if (!row.device(end).empty() && row.device(end) != row_above_.device(end)) return false;
  const bool has_own_leg = !row[SheetField::leg].empty() || !row[of_end(SheetField::a_leg, end)].empty();
  if (!has_own_leg && (!row.device(end).empty() || !(names_a_splitter(row_above_[SheetField::speed]) ||
                                                     names_a_splitter(row_above_[SheetField::medium]))))
    return false;
  for (const SheetField field :
       {of_end(SheetField::a_device, end), of_end(SheetField::a_port, end), SheetField::medium}) {
    if (row[field].empty()) row[field] = row_above_[field];
  }
  row.is_filled_down.at(end) = true;
  return true;
}

// A speed is merged with a device. In a sheet with merged devices, it may also span the rows of the same kind.
void FillDown::fill_speed(CableRow& row) {
  std::string& cell = row[SheetField::speed];
  if (is_ditto(cell)) cell = row_above_[SheetField::speed];
  if (cell.empty() && speed_.text.empty()) return;
  if (cell != speed_.text && purpose_of_row(row)) {
    speed_.is_cut_off = speed_.is_cut_off || !cell.empty();
    return;
  }
  const bool continues = row.is_filled_down[0] || row.is_filled_down[1];
  const auto is_alike = [&](std::size_t end) {
    return name_pattern(row.device(end)) == name_pattern(speed_.devices.at(end));
  };
  if (!cell.empty()) {
    speed_.is_repeat = cell == speed_.text;
  } else if ((continues && !speed_.is_cut_off) ||
             (is_alike(0) && is_alike(1) && (continues || (filled() > 0 && !speed_.is_repeat)))) {
    cell = speed_.text;
  }
  speed_ = {cell, {row.device(0), row.device(1)}, speed_.is_repeat};
}

void FillDown::fill_end(CableRow& row, std::size_t end) {
  Column& column = columns_.at(end);
  std::string& device = row[of_end(SheetField::a_device, end)];
  std::string& slot = row[of_end(SheetField::a_slot, end)];
  std::string& rack = row[of_end(SheetField::a_rack, end)];
  // A cage is merged over its ports.
  const SheetField cage = of_end(SheetField::a_cage, end);
  if (row[cage].empty() && device.empty()) row[cage] = row_above_[cage];
  const bool has_mark = is_ditto(device);
  if (has_mark) device.clear();
  if (is_ditto(rack)) rack.clear();
  if (!device.empty()) {
    const bool is_repeat = column.above && column.above->device == device;
    column.repeats_under_itself = column.repeats_under_itself || is_repeat;
    if (!column.names.insert(device).second) ++column.repeats;
    // A rack's cell is merged over all its devices.
    if (rack.empty() && column.above && column.blanks > 0) rack = column.above->rack;
    column.above = row.port(end).empty() ? std::nullopt : std::optional(Above{device, slot, rack, is_repeat});
    return;
  }
  const bool has_far_end = !row.device(1 - end).empty() || !row.port(1 - end).empty();
  if (!column.above || row.port(end).empty() || !has_far_end) return;
  Above& above = *column.above;
  if (!has_mark && (above.is_repeat || (!rack.empty() && rack != above.rack))) return;
  device = above.device;
  rack = above.rack;
  if (slot.empty()) slot = above.slot;
  above.slot = slot;
  row.is_filled_down.at(end) = true;
  if (++column.blanks == 1 && !has_mark) column.first_blank = row.line;
}

std::optional<int> FillDown::lone_blank(std::size_t end) const {
  const Column& column = columns_.at(end);
  const bool writes_names_out = column.repeats_under_itself || column.repeats > 2;
  return column.blanks == 1 && writes_names_out ? column.first_blank : std::nullopt;
}

}  // namespace starctl
