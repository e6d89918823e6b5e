#include <algorithm>

#include "core/escape.h"
#include "core/host_set.h"
#include "reports/text.h"

namespace starctl {

std::vector<const FoldedResults::value_type*> largest_first(const FoldedResults& results) {
  std::vector<const FoldedResults::value_type*> groups;
  for (const auto& group : results) groups.push_back(&group);
  const auto rank = [](const auto* group) {
    const auto& names = group->second;
    return std::pair(-std::ssize(names), std::string_view(*std::ranges::min_element(names)));
  };
  std::sort(groups.begin(), groups.end(), [&](const auto* a, const auto* b) { return rank(a) < rank(b); });
  return groups;
}

std::string commands_as_text(const FoldedResults& results, const TextStyle& style) {
  std::string text;
  for (const auto* group : largest_first(results)) {
    const auto& [result, names] = *group;
    text += style.bold(fmt::format("--- {} ({})", printable(fold_host_set(names)), names.size()));
    if (!result.failure && result.exit_status != 0)
      text += style.as(Status::fail, fmt::format(" exit {}", result.exit_status));
    text += '\n';
    for (const auto line : split_lines(result.out)) text += printable(line) + "\n";
    for (const auto line : split_lines(result.err)) text += style.dim("stderr: ") + printable(line) + "\n";
    if (!result.failure) continue;
    text += fmt::format("{}{}\n", style.as(Status::error, "error: "), printable(result.failure->message));
    if (!result.failure->remedy.empty()) text += fmt::format("remedy: {}\n", printable(result.failure->remedy));
  }
  return text;
}

}  // namespace starctl
