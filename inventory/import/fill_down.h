#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_set>

#include "inventory/import/cable_row.h"

namespace starctl {

// A merged cell is saved as one value with blanks below it, and people type sheets in the same way. This gives a blank
// device the name above it, together with the other cells that are merged with it. But a blank may also be a name that
// was forgotten, so it stays blank where the sheet writes names out.
class FillDown {
 public:
  void fill(CableRow& row);
  // After a title, nothing is above.
  void interrupt() {
    columns_[0].above = columns_[1].above = std::nullopt;
    speed_ = {};
    row_above_ = {};
  }

  // If a column repeats its names but has a single blank, that is its line. Known only after the last row.
  std::optional<int> lone_blank(std::size_t end) const;
  std::size_t filled() const { return columns_[0].blanks + columns_[1].blanks; }

 private:
  struct Above {
    std::string device;
    std::string slot;
    std::string rack;
    bool is_repeat = false;  // the name is written out under itself, so it is not merged
  };
  struct Column {
    std::optional<Above> above;
    std::unordered_set<std::string> names;
    std::size_t repeats = 0;  // rows whose name is also in an earlier row
    bool repeats_under_itself = false;
    std::size_t blanks = 0;
    std::optional<int> first_blank;  // not set by a ditto mark, which leaves no doubt
  };

  struct SpeedAbove {
    std::string text;
    std::array<std::string, 2> devices;  // of the last row with this speed
    bool is_repeat = false;              // it is written out under itself, so it is not merged
    bool is_cut_off = false;             // by a row that is set apart, and has a speed of its own
  };

  bool fill_splitter(CableRow& row, std::size_t end) const;
  void fill_end(CableRow& row, std::size_t end);
  void fill_speed(CableRow& row);

  std::array<Column, 2> columns_;
  std::array<std::string, 3> shared_above_;  // the cells of kFieldsMergedWithADevice
  SpeedAbove speed_;
  CableRow row_above_;
};

}  // namespace starctl
