#include "reports/findings_text.h"

#include <algorithm>
#include <map>

#include "core/escape.h"
#include "core/host_set.h"
#include "core/units.h"

namespace starctl {
namespace {

constexpr std::size_t kMostGroupsOfACheck = 8;
constexpr std::size_t kLongestLocation = 200;

// PCI addresses are not folded into ranges, which would make them harder to read.
std::string fold_components(const std::vector<std::string>& components) {
  const bool has_address =
      std::ranges::any_of(components, [](const auto& each) { return parse_pci_address(each).has_value(); });
  return has_address ? join(components, ",") : fold_host_set(components);
}

std::string folded_location(const std::vector<const Finding*>& group) {
  const Finding& first = *group.front();
  if (group.size() == 1 && !first.peer_device.empty()) return location_of(first);
  std::map<std::string, std::vector<std::string>> components_of;
  for (const Finding* finding : group) components_of[finding->device].push_back(finding->component);
  std::map<std::string, std::vector<std::string>> devices_with;
  for (auto& [device, components] : components_of) {
    std::erase(components, "");
    devices_with[fold_components(components)].push_back(device);
  }
  std::vector<std::string> places;
  places.reserve(devices_with.size());
  for (const auto& [components, devices] : devices_with)
    places.emplace_back(trim(fold_host_set(devices) + " " + components));
  std::sort(places.begin(), places.end());
  return join(places, "; ");
}

std::string waiver_of(const Finding& finding) {
  const auto& waived = finding.waived;
  if (!waived) return "";
  return fmt::format("{}, until {}: {}{}", name_of(waived->was), waived->expires, waived->reason,
                     waived->approver.empty() ? "" : fmt::format(" (approved by {})", waived->approver));
}

constexpr std::size_t kLongestUnfoldedTable = 24;

struct Row {
  std::string name;
  StatusCounts counts{};
  Status worst = Status::skip;
  std::string_view why_skipped{};

  void add(const Finding& finding) {
    counts.add(finding.status);
    worst = worse_of(worst, finding.status);
    if (finding.status != Status::skip) return;
    why_skipped =
        why_skipped.empty() || why_skipped == finding.observed ? std::string_view(finding.observed) : "-v shows why";
  }
};

template <class Name>
std::vector<Row> rows_by(const std::vector<Finding>& findings, const Name& name_for) {
  std::vector<Row> rows;
  std::map<std::string, std::size_t> places;
  for (const Finding& finding : findings) {
    const auto [place, is_new] = places.try_emplace(name_for(finding.check), rows.size());
    if (is_new) rows.push_back({place->first});
    rows[place->second].add(finding);
  }
  return rows;
}

std::vector<Row> folded_by_family(const std::vector<Row>& rows, const std::vector<Finding>& findings) {
  const auto family_of = [](const std::string& check) { return check.substr(0, check.find('.')) + ".*"; };
  std::map<std::string, std::size_t> without_problems;
  for (const Row& row : rows) without_problems[family_of(row.name)] += row.worst < Status::warn ? 1 : 0;
  std::map<std::string, std::string> shown_as;
  for (const Row& row : rows)
    shown_as[row.name] =
        row.worst < Status::warn && without_problems[family_of(row.name)] > 1 ? family_of(row.name) : row.name;
  return rows_by(findings, [&](const std::string& check) { return shown_as[check]; });
}

std::string status_label(Status status, const TextStyle& style) {
  const std::string word = status >= Status::warn ? uppercase(name_of(status)) : std::string(name_of(status));
  return style.as(status, fmt::format("{:<5}", word));
}

}  // namespace

std::string location_of(const Finding& finding) {
  if (finding.peer_device.empty())
    return fmt::format("{}{}{}", finding.device, finding.component.empty() ? "" : " ", finding.component);
  return fmt::format("{}:{} <-> {}:{}", finding.device, finding.component, finding.peer_device, finding.peer_port);
}

std::vector<FoldedFinding> fold_findings(const std::vector<Finding>& findings, Status least) {
  using Key = std::tuple<std::string_view, Status, std::string_view, std::string_view, std::string_view, std::string>;
  std::map<Key, std::size_t> places;
  std::vector<std::vector<const Finding*>> groups;
  for (const Finding& each : findings) {
    if (each.status < least && !each.waived) continue;
    const auto [place, is_new] = places.try_emplace(
        {each.check, each.status, each.expected, each.observed, each.remedy, waiver_of(each)}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(&each);
  }
  std::vector<FoldedFinding> folded;
  folded.reserve(groups.size());
  for (const auto& group : groups) folded.push_back({group.front(), folded_location(group), group.size()});
  std::ranges::stable_sort(folded, [](const auto& a, const auto& b) { return a.first->status > b.first->status; });
  return folded;
}

std::string problem_list(const std::vector<Finding>& findings, const TextStyle& style) {
  std::string text;
  std::map<std::pair<std::string_view, Status>, std::size_t> shown;
  std::size_t hidden = 0;
  const Status least = style.verbose ? Status::pass : Status::warn;
  for (const auto& [finding, where, count] : fold_findings(findings, style.quiet ? Status::error : least)) {
    if (++shown[{finding->check, finding->status}] > kMostGroupsOfACheck && !style.verbose && !finding->waived) {
      hidden += count;
      continue;
    }
    const bool cut = where.size() > kLongestLocation && !style.verbose;
    const std::string place = printable(
        cut ? fmt::format("{}... ({} in all)", where.substr(0, kLongestLocation), with_separators(count)) : where);
    text +=
        fmt::format("{} {}  {}", status_label(finding->status, style), style.bold(printable(finding->check)), place);
    if (finding->status < Status::warn) {
      text += fmt::format(": {}\n", printable(finding->observed));
      continue;
    }
    text += fmt::format("\n      expected  {}\n      observed  {}\n      remedy    {}\n", printable(finding->expected),
                        printable(finding->observed), printable(finding->remedy));
    if (finding->waived) text += fmt::format("      waived    {}\n", printable(waiver_of(*finding)));
  }
  if (hidden > 0) text += fmt::format("... and {}; -v or --json shows all.\n", counted(hidden, "more finding"));
  return text;
}

std::string check_table(const std::vector<Finding>& findings, const TextStyle& style) {
  auto rows = rows_by(findings, [](const std::string& check) { return check; });
  if (rows.size() > kLongestUnfoldedTable && !style.verbose) rows = folded_by_family(rows, findings);
  std::size_t width = 0;
  for (const Row& row : rows) width = std::max(width, row.name.size());
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("  {}  {:<{}}  {}{}\n", status_label(row.worst, style), printable(row.name), width,
                        describe(row.counts),
                        row.why_skipped.empty() ? "" : style.dim(" (" + printable(row.why_skipped) + ")"));
  }
  return text;
}

std::string describe(const StatusCounts& counts) {
  std::vector<std::string> parts;
  for (const auto& [status, one, many] : {std::tuple(Status::fail, "failed", "failed"),
                                          {Status::error, "could not be determined", "could not be determined"},
                                          {Status::warn, "warning", "warnings"},
                                          {Status::pass, "passed", "passed"},
                                          {Status::skip, "skipped", "skipped"}}) {
    if (counts[status] > 0) parts.push_back(counted(counts[status], one, many));
  }
  return parts.empty() ? "nothing was checked" : join(parts, ", ");
}

std::string status_counts(const std::vector<Finding>& findings) {
  StatusCounts counts;
  for (const Finding& finding : findings) counts.add(finding.status);
  const auto waived = std::ranges::count_if(findings, [](const Finding& each) { return each.waived.has_value(); });
  return describe(counts) + (waived > 0 ? fmt::format("; {} waived", with_separators(waived)) : "");
}

}  // namespace starctl
