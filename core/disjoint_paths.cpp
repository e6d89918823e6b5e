#include "core/disjoint_paths.h"

#include <algorithm>
#include <set>

namespace starctl {

std::vector<std::size_t> disjoint_paths(const std::vector<HopNames>& paths) {
  const auto is_unavoidable = [&](std::size_t depth, const std::string& hop) {
    return std::ranges::all_of(
        paths, [&](const HopNames& path) { return depth < path.size() && (path[depth] == hop || path[depth] == "*"); });
  };
  std::vector<std::size_t> chosen;
  std::set<std::string> used_hops;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    std::set<std::string> own_hops;  // this path's hops, except those that all paths share
    for (std::size_t depth = 0; depth < paths[i].size(); ++depth) {
      const auto is_named = [&](const HopNames& path) { return depth < path.size() && path[depth] != "*"; };
      const auto named = std::ranges::find_if(paths, is_named);
      if (named != paths.end() && !is_unavoidable(depth, (*named)[depth])) own_hops.insert(paths[i][depth]);
    }
    if (own_hops.empty() || own_hops.contains("*") ||
        std::ranges::any_of(own_hops, [&](const auto& hop) { return used_hops.contains(hop); }))
      continue;
    chosen.push_back(i);
    used_hops.merge(own_hops);
  }
  if (chosen.empty() && !paths.empty()) chosen.push_back(0);
  return chosen;
}

}  // namespace starctl
