#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "core/formats/fact_tree.h"
#include "devices/parsing/value_text.h"

// An outline is output that consists of headings and "key: value" lines. Lookups use only the order of the lines,
// because pasting often breaks the indentation.
namespace starctl {

struct OutlineLine {
  std::size_t depth = 0;  // the indentation, in characters
  std::string_view key;
  std::string_view value{};
  bool is_heading = false;
};

class Outline {
 public:
  Outline(std::span<const OutlineLine> lines = {}) : lines_(lines) {}

  auto begin() const { return lines_.begin(); }
  auto end() const { return lines_.end(); }
  bool empty() const { return lines_.empty(); }
  const OutlineLine& front() const { return lines_.front(); }

  bool has(Keys keys) const;
  std::string_view operator[](Keys keys) const;  // the first value with one of the keys, or an empty text
  Outline after(Keys keys) const;
  Outline before(Keys keys) const;
  Outline under(Keys headings) const;  // up to the next heading

  // One outline for each line that `starts` accepts, from that line up to the next.
  std::vector<Outline> sections(bool (*starts)(const OutlineLine&)) const;

  void add_to(FactTree& tree) const;  // nested by depth

 private:
  std::size_t index_of(Keys keys) const;

  std::span<const OutlineLine> lines_;
};

// The views point into the text. Blank lines are dropped.
std::vector<OutlineLine> outline_of(std::string_view text);

}  // namespace starctl
