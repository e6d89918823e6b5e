#include "reports/documents/tables.h"

#include "core/text.h"
#include "reports/documents/synopsis.h"
#include "reports/findings_text.h"

namespace starctl {

TextRows stage_rows(const RunReport& report) {
  TextRows rows = {{"Stage", "Passed", "Warnings", "Failed", "Untold", "Skipped", "Hosts not tested"}};
  const auto cell = [](std::size_t count) { return count == 0 ? "-" : with_separators(count); };
  for (const StageTally& tally : stage_tallies(report))
    rows.push_back({tally.name, cell(tally[Status::pass]), cell(tally[Status::warn]), cell(tally[Status::fail]),
                    cell(tally[Status::error]), cell(tally[Status::skip]), cell(tally.untested_hosts)});
  return rows;
}

TextRows run_rows(const RunReport& report) {
  TextRows rows = {{"Started", "Age", "Playbook", "Selection", "Result", "Seal", "Folder"}};
  for (std::size_t i = 0; i < report.runs.size(); ++i) {
    const RunSummary& run = report.runs[i];
    rows.push_back({utc_text(run.started), age_text(report.age_of(id_at<RunIndex>(i))),
                    run.playbook.empty() ? run.command : run.playbook, selection_text(run.selection),
                    std::string(name_of(run.overall)), std::string(name_of(run.integrity)), run.folder});
  }
  return rows;
}

TextRows punch_rows(const RunReport& report) {
  TextRows rows = {{"Rack", "Status", "Check", "Where", "Observed", "Expected", "Remedy", "Age"}};
  for (const auto& [rack, finding, where, label] : punch_list(report))
    rows.push_back({rack.empty() ? "-" : rack, std::string(name_of(finding.status)), finding.check,
                    label.empty() ? where : fmt::format("{} (labelled {})", where, label), finding.observed,
                    finding.expected, finding.remedy, age_text(report.age_of(finding.run))});
  return rows;
}

TextRows warning_rows(const RunReport& report) {
  std::vector<Finding> warnings;
  for (const Finding& finding : report.findings) {
    if (finding.status == Status::warn) warnings.push_back(finding);
  }
  TextRows rows = {{"Check", "Where", "Observed", "Expected"}};
  for (const auto& [finding, where, count] : fold_findings(warnings))
    rows.push_back(
        {finding->check, where, finding->observed + (finding->waived ? " (waived)" : ""), finding->expected});
  return rows;
}

TextRows change_rows(const Comparison& comparison) {
  TextRows rows = {{"Change", "Check", "Where", "Observed"}};
  for (const Shift& shift : comparison.shifts) {
    if (shift.trend != Trend::unchanged)
      rows.push_back({shift_text(shift), shift.finding.check, location_of(shift.finding), shift.finding.observed});
  }
  return rows;
}

TextRows asset_count_rows(const RunReport& report) {
  std::map<std::tuple<AssetKind, std::string_view, std::string_view>, std::size_t> counts;
  for (const Asset& asset : report.assets) ++counts[{asset.kind, asset.model, asset.firmware}];
  TextRows rows = {{"Kind", "Model", "Firmware", "Count"}};
  for (const auto& [key, count] : counts) {
    const auto& [kind, model, firmware] = key;
    rows.push_back({std::string(name_of(kind)), std::string(model), std::string(firmware), with_separators(count)});
  }
  return rows;
}

TextRows named_rows(const std::string& heading, const std::vector<Limit>& values) {
  TextRows rows = {{heading, "Value"}};
  for (const auto& [name, value] : values) rows.push_back({name, value});
  return rows;
}

}  // namespace starctl
