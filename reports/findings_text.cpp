#include "reports/findings_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/escape.h"
#include "core/host_set.h"

namespace starctl {
namespace {

constexpr std::size_t kMostGroupsOfACheck = 8;
constexpr std::size_t kLongestPlace = 200;

using Counts = std::array<std::size_t, 5>;

std::string place_of(const std::vector<const Finding*>& group) {
  const Finding& first = *group.front();
  if (group.size() == 1 && !first.peer_device.empty()) {
    return concat(first.device, ':', first.component, " <-> ", first.peer_device, ':', first.peer_port);
  }
  std::map<std::string, std::vector<std::string>> components_of;
  for (const Finding* finding : group) components_of[finding->device].push_back(finding->component);
  std::map<std::string, std::vector<std::string>> devices_with;
  for (const auto& [device, components] : components_of) devices_with[fold_host_set(components)].push_back(device);
  std::vector<std::string> places;
  places.reserve(devices_with.size());
  for (const auto& [components, devices] : devices_with)
    places.emplace_back(trim(fold_host_set(devices) + " " + components));
  std::sort(places.begin(), places.end());
  return join(places, "; ");
}

std::string describe(const Counts& counts) {
  const auto of = [&](Status status) { return counts.at(static_cast<std::size_t>(status)); };
  std::vector<std::string> parts;
  if (of(Status::fail) > 0) parts.push_back(with_separators(of(Status::fail)) + " failed");
  if (of(Status::error) > 0) parts.push_back(with_separators(of(Status::error)) + " could not be told");
  if (of(Status::warn) > 0) parts.push_back(counted(of(Status::warn), "warning"));
  if (of(Status::pass) > 0) parts.push_back(with_separators(of(Status::pass)) + " passed");
  if (of(Status::skip) > 0) parts.push_back(with_separators(of(Status::skip)) + " skipped");
  return parts.empty() ? "nothing was checked" : join(parts, ", ");
}

std::string label(Status status, const TextStyle& style) {
  std::string word(name_of(status));
  if (status >= Status::warn)
    std::transform(word.begin(), word.end(), word.begin(), [](char c) { return static_cast<char>(c - 'a' + 'A'); });
  return style.as(status, fmt::format("{:<5}", word));
}

}  // namespace

std::vector<FoldedFinding> fold_findings(const std::vector<Finding>& findings) {
  using Key = std::tuple<std::string_view, Status, std::string_view, std::string_view, std::string_view>;
  std::map<Key, std::size_t> places;
  std::vector<std::vector<const Finding*>> groups;
  for (const Finding& each : findings) {
    const auto [place, is_new] =
        places.try_emplace({each.check, each.status, each.expected, each.observed, each.remedy}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(&each);
  }
  std::vector<FoldedFinding> folded;
  folded.reserve(groups.size());
  for (const auto& group : groups) folded.push_back({group.front(), place_of(group), group.size()});
  std::stable_sort(folded.begin(), folded.end(),
                   [](const auto& a, const auto& b) { return a.first->status > b.first->status; });
  return folded;
}

std::string check_table(const std::vector<Finding>& findings, const TextStyle& style) {
  struct Row {
    std::string_view check;
    Counts counts{};
    Status worst = Status::skip;
    std::string_view why_skipped{};
  };
  std::vector<Row> rows;
  std::size_t width = 0;
  for (const Finding& finding : findings) {
    auto found = std::find_if(rows.rbegin(), rows.rend(), [&](const Row& row) { return row.check == finding.check; });
    Row& row = found != rows.rend() ? *found : rows.emplace_back(Row{finding.check});
    width = std::max(width, finding.check.size());
    ++row.counts.at(static_cast<std::size_t>(finding.status));
    if (finding.status != Status::skip) {
      row.worst = row.worst == Status::skip ? finding.status : std::max(row.worst, finding.status);
    } else {
      row.why_skipped = row.why_skipped.empty() || row.why_skipped == finding.observed
                            ? std::string_view(finding.observed)
                            : "-v says why";
    }
  }
  std::string text;
  for (const Row& row : rows) {
    text +=
        fmt::format("  {}  {:<{}}  {}{}\n", label(row.worst, style), printable(row.check), width, describe(row.counts),
                    row.why_skipped.empty() ? "" : style.dim(" (" + printable(row.why_skipped) + ")"));
  }
  return text;
}

std::string problem_list(const std::vector<Finding>& findings, const TextStyle& style) {
  std::string text;
  std::map<std::pair<std::string_view, Status>, std::size_t> shown;
  std::size_t hidden = 0;
  for (const auto& [finding, where, count] : fold_findings(findings)) {
    const Status least = style.verbose ? Status::pass : Status::warn;
    if (finding->status < (style.quiet ? Status::error : least)) continue;
    if (++shown[{finding->check, finding->status}] > kMostGroupsOfACheck && !style.verbose) {
      hidden += count;
      continue;
    }
    const bool cut = where.size() > kLongestPlace && !style.verbose;
    const std::string place =
        printable(cut ? concat(where.substr(0, kLongestPlace), "... (", with_separators(count), " in all)") : where);
    text += fmt::format("{} {}  {}", label(finding->status, style), style.bold(printable(finding->check)), place);
    if (finding->status < Status::warn) {
      text += fmt::format(": {}\n", printable(finding->observed));
      continue;
    }
    text += fmt::format("\n      expected  {}\n      observed  {}\n      remedy    {}\n", printable(finding->expected),
                        printable(finding->observed), printable(finding->remedy));
  }
  if (hidden > 0) text += fmt::format("... and {}; -v or --json shows all.\n", counted(hidden, "more finding"));
  return text;
}

std::string status_counts(const std::vector<Finding>& findings) {
  Counts counts{};
  for (const Finding& finding : findings) ++counts.at(static_cast<std::size_t>(finding.status));
  return describe(counts);
}

}  // namespace starctl
