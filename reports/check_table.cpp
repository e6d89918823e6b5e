#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/escape.h"
#include "reports/findings_text.h"

namespace starctl {
namespace {

constexpr std::size_t kLongestUnfoldedTable = 24;

using Counts = std::array<std::size_t, 5>;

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

struct Row {
  std::string name;
  Counts counts{};
  Status worst = Status::skip;
  std::string_view why_skipped{};

  void add(const Finding& finding) {
    ++counts.at(static_cast<std::size_t>(finding.status));
    if (finding.status != Status::skip) {
      worst = worst == Status::skip ? finding.status : std::max(worst, finding.status);
    } else {
      why_skipped =
          why_skipped.empty() || why_skipped == finding.observed ? std::string_view(finding.observed) : "-v says why";
    }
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

// A check with something to say keeps its line; the rest of its family share one.
std::vector<Row> folded_by_family(const std::vector<Row>& rows, const std::vector<Finding>& findings) {
  const auto family_of = [](const std::string& check) { return check.substr(0, check.find('.')) + ".*"; };
  std::map<std::string, std::size_t> quiet_in_family;
  for (const Row& row : rows) quiet_in_family[family_of(row.name)] += row.worst < Status::warn ? 1 : 0;
  std::map<std::string, std::string> shown_as;
  for (const Row& row : rows)
    shown_as[row.name] =
        row.worst < Status::warn && quiet_in_family[family_of(row.name)] > 1 ? family_of(row.name) : row.name;
  return rows_by(findings, [&](const std::string& check) { return shown_as[check]; });
}

}  // namespace

std::string status_label(Status status, const TextStyle& style) {
  const std::string word = status >= Status::warn ? uppercase(name_of(status)) : std::string(name_of(status));
  return style.as(status, fmt::format("{:<5}", word));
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

std::string status_counts(const std::vector<Finding>& findings) {
  Counts counts{};
  for (const Finding& finding : findings) ++counts.at(static_cast<std::size_t>(finding.status));
  const auto waived =
      std::count_if(findings.begin(), findings.end(), [](const Finding& each) { return each.waived.has_value(); });
  return describe(counts) + (waived > 0 ? fmt::format("; {} waived", with_separators(waived)) : "");
}

}  // namespace starctl
