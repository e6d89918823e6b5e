#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.h"

namespace starctl {

// A line of EOS's configuration, with the lines that are indented below it. The whole configuration has no text.
struct EosSection {
  std::string text{};
  std::vector<EosSection> lines{};

  const EosSection* find(std::string_view line) const;
  const EosSection& operator[](std::string_view line) const;  // empty if there is no such line
  EosSection& add(std::string_view line);                     // unless it is there already

  // These match whole words at the start of a line.
  std::vector<const EosSection*> starting(std::string_view words) const;
  std::optional<std::string> after(std::string_view words) const;
};

// Parses indented lines as they are written.
EosSection parse_eos_lines(std::string_view text);
// Parses `show running-config`, and spells each statement as starctl writes it: one to a line, where EOS merges them.
EosSection parse_running_config(std::string_view text);
std::string eos_text(const EosSection& section);

bool starts_with_words(std::string_view line, std::string_view words);

// Reads `400g-4`, `100g` and `forced 25gfull`.
std::optional<Speed> eos_speed_in(std::string_view text);

}  // namespace starctl
