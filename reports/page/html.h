#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

#include "checks/finding.h"
#include "core/escape.h"
#include "reports/table.h"

namespace starctl {

// Markup that is safe to put in a page. Text becomes Html only through html(), which escapes it.
struct Html {
  std::string markup{};

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
  friend Html operator+(Html a, const Html& b) { return a += b; }
  bool empty() const { return markup.empty(); }
};

namespace detail {
inline const std::string& in_markup(const Html& part) { return part.markup; }
inline std::string in_markup(std::string_view text) { return markup_text(text); }
inline std::string in_markup(double number) { return fmt::format("{:.1f}", number); }
std::string in_markup(std::integral auto number) { return std::to_string(number); }
}  // namespace detail

// Replaces each {} in the literal with the next part.
template <std::size_t Size>
Html html(const char (&literal)[Size], const auto&... parts) {
  return {fmt::format(fmt::runtime(literal), detail::in_markup(parts)...)};
}

// Returns the symbol that is shown with the status's colour.
std::string_view sign_of(Status status);

// The table and the list show at most `most` items. `rest` is a phrase that says where to find the items left out.
Html html_table(const TextRows& rows, std::string_view kind, std::size_t most, std::string_view rest);
Html html_list(const std::vector<std::string>& lines, std::size_t most, std::size_t longest, std::string_view rest);

// Without a picture, there is no figure.
Html html_figure(std::string_view title, const Html& picture, std::string_view caption);

// Truncates with an ellipsis, never in the middle of a UTF-8 character.
std::string shortened(std::string_view text, std::size_t longest);

}  // namespace starctl
