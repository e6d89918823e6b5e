#include "core/disjoint_paths.h"

#include <algorithm>
#include <set>

namespace starctl {

std::vector<std::size_t> disjoint_paths(const std::vector<HopNames>& paths) {
  const auto is_unavoidable = [&](std::size_t place, const std::string& hop) {
    return std::ranges::all_of(
        paths, [&](const HopNames& path) { return place < path.size() && (path[place] == hop || path[place] == "*"); });
  };
  std::vector<std::size_t> chosen;
  std::set<std::string> taken;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    std::set<std::string> own;
    for (std::size_t place = 0; place < paths[i].size(); ++place) {
      const auto is_named = [&](const HopNames& path) { return place < path.size() && path[place] != "*"; };
      const auto named = std::ranges::find_if(paths, is_named);
      if (named != paths.end() && !is_unavoidable(place, (*named)[place])) own.insert(paths[i][place]);
    }
    if (own.empty() || own.contains("*") ||
        std::ranges::any_of(own, [&](const auto& hop) { return taken.contains(hop); }))
      continue;
    chosen.push_back(i);
    taken.merge(own);
  }
  if (chosen.empty() && !paths.empty()) chosen.push_back(0);
  return chosen;
}

}  // namespace starctl
