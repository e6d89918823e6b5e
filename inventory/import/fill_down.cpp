#include "inventory/import/fill_down.h"

#include "core/text.h"

namespace starctl {
namespace {

constexpr std::array kFieldsMergedWithADevice = {SheetField::speed, SheetField::plane, SheetField::network,
                                                 SheetField::rack};

bool is_ditto(const std::string& cell) {
  return cell.size() <= 6 &&
         equals_any(lowercase(cell), {"\"", "''", "^", "〃", "”", "„", "-\"-", "ditto", "dito", "dto.", "同上"});
}

}  // namespace

void FillDown::fill(CableRow& row) {
  fill_end(row, 0);
  fill_end(row, 1);
  const bool continues = row.is_filled_down[0] || row.is_filled_down[1];
  for (std::size_t i = 0; i < shared_above_.size(); ++i) {
    std::string& cell = row[kFieldsMergedWithADevice.at(i)];
    if (cell.empty() ? continues : is_ditto(cell)) cell = shared_above_.at(i);
    shared_above_.at(i) = cell;
  }
}

void FillDown::fill_end(CableRow& row, std::size_t end) {
  Column& column = columns_.at(end);
  std::string& device = row[of_end(SheetField::a_device, end)];
  std::string& slot = row[of_end(SheetField::a_slot, end)];
  std::string& rack = row[of_end(SheetField::a_rack, end)];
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
