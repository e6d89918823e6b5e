#include "tests/support/inspected.h"

#include <map>

#include "core/text.h"
#include "inventory/profiles/profile_file.h"
#include "playbooks/inspect/inspect.h"
#include "tests/support/results.h"

namespace starctl {

InspectedFile inspected(std::string_view text) { return must(inspect_file("pasted", text, default_limits())); }

std::vector<std::string> values_at(const FactTree& facts, std::string_view path) {
  if (path.empty()) return {facts.text};
  const auto step = path.substr(0, path.find('/'));
  std::vector<std::string> values;
  for (std::size_t i = 0; i < facts.children.size(); ++i) {
    const FactTree& child = facts.children[i];
    if (!matches_wildcard(child.key, step) && !(facts.shape == FactTree::Shape::list && step == fmt::to_string(i)))
      continue;
    const auto below = values_at(child, path.substr(std::min(step.size() + 1, path.size())));
    values.insert(values.end(), below.begin(), below.end());
  }
  return values;
}

std::string objections_in(const std::vector<Finding>& findings) {
  std::map<std::string, int> counts;
  for (const Finding& finding : findings) {
    if (finding.status >= Status::warn) ++counts[fmt::format("{} {}", name_of(finding.status), finding.check)];
  }
  std::string text;
  for (const auto& [what, count] : counts) text += fmt::format("{}{} x{}", text.empty() ? "" : ", ", what, count);
  return text;
}

}  // namespace starctl
