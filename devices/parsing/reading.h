#pragma once

#include <optional>
#include <string_view>

#include "core/formats/fact_tree.h"
#include "core/text.h"
#include "evidence/fact.h"

namespace starctl {

// The result of parsing a vendor's output. A Reader returns nothing for output of another kind.
template <class T>
struct Reading {
  T value{};                            // the typed facts, for the checks
  FactTree tree{FactTree::Shape::map};  // everything in the output, for `starctl inspect`
  std::string cut_short{};              // why the output looks truncated; empty if it is complete
};

template <class T>
using Reader = std::optional<Reading<T>> (*)(std::string_view text);

// Parses the output of a live host. Truncated output is an error there.
template <class T>
Result<T> read_complete(const Result<std::string_view>& text, Reader<T> read, std::string_view what) {
  if (!text) return text.error();
  auto reading = read(*text);
  if (!reading) return Error{fmt::format("the output of {} was not understood: {}", what, trim(*text).substr(0, 100))};
  if (!reading->cut_short.empty())
    return Error{fmt::format("the output of {} is incomplete: {}", what, reading->cut_short)};
  return std::move(reading->value);
}

}  // namespace starctl
