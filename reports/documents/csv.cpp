#include "core/formats/csv.h"

#include "core/escape.h"
#include "reports/documents/documents.h"
#include "reports/documents/sections.h"

namespace starctl {
namespace {

// Cells are trimmed, because a spreadsheet ignores leading spaces when it looks for a formula.
std::string sheet_row(std::vector<std::string> cells) {
  for (auto& cell : cells) cell = printable(trim(cell));
  return csv_row(cells);
}

std::string findings_sheet(const RunReport& report) {
  std::string sheet = sheet_row({"check", "status", "rack", "device", "component", "peer_device", "peer_port",
                                 "expected", "observed", "remedy", "waived", "measured", "run"});
  std::vector<std::string> times;
  for (const RunSummary& run : report.runs) times.push_back(utc_text(run.started));
  for (const DatedFinding& each : report.findings) {
    sheet += sheet_row({each.check, std::string(name_of(each.status)), rack_of(report.inventory, each), each.device,
                        each.component, each.peer_device, each.peer_port, each.expected, each.observed, each.remedy,
                        each.waived ? each.waived->reason : "", times[index_of(each.run)], report[each.run].dir});
  }
  for (const Gap& gap : report.gaps) {
    const auto add = [&](const Finding& part) {
      sheet += sheet_row({"stage " + gap.stage, "untested", rack_of(report.inventory, part), part.device,
                          part.component, part.peer_device, part.peer_port, "", "never tested", "", "", "", ""});
    };
    const Inventory& plan = report.inventory;
    for (const DeviceId host : gap.hosts) add({.device = plan[host].name});
    for (const CableId cable : gap.cables) {
      const auto [a, b] = ends_of(cable);
      add({.device = plan.owner(a).name,
           .component = plan[a].name,
           .peer_device = plan.owner(b).name,
           .peer_port = plan[b].name});
    }
  }
  return sheet;
}

std::string punch_sheet(const RunReport& report) {
  std::string sheet =
      sheet_row({"rack", "where", "label", "check", "status", "expected", "observed", "remedy", "measured", "done"});
  for (const auto& [rack, finding, where, label, remedy] : punch_list(report))
    sheet += sheet_row({rack, where, label, finding.check, punch_status(finding), finding.expected, finding.observed,
                        remedy, utc_text(report[finding.run].started), ""});
  return sheet;
}

std::string assets_sheet(const RunReport& report) {
  std::string sheet = sheet_row({"rack", "device", "kind", "component", "model", "serial", "firmware"});
  for (const Asset& asset : report.assets) {
    const Device& device = report.inventory[asset.device];
    sheet += sheet_row({device.rack, device.name, std::string(name_of(asset.kind)), asset.component, asset.model,
                        asset.serial, asset.firmware});
  }
  return sheet;
}

std::string changes_sheet(const RunReport& report) {
  std::string sheet = sheet_row({"change", "check", "where", "detail", "observed"});
  if (!report.comparison) return sheet;
  for (const FindingChange& change : report.comparison->changes)
    sheet += sheet_row({std::string(name_of(change.trend)), change.finding.check, location_of(change.finding),
                        trend_text(change), change.finding.observed});
  return sheet;
}

}  // namespace

std::string report_as_csv(const RunReport& report, CsvList list) {
  if (list == CsvList::punch) return punch_sheet(report);
  if (list == CsvList::assets) return assets_sheet(report);
  if (list == CsvList::changes) return changes_sheet(report);
  return findings_sheet(report);
}

}  // namespace starctl
