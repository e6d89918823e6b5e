#include "reports/documents/synopsis.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/host_set.h"
#include "core/text.h"
#include "reports/findings_text.h"
#include "reports/merge/judged_run.h"

namespace starctl {
namespace {

constexpr std::size_t kMostNamedInALine = 5;

std::string folded_names(const Inventory& inventory, const std::vector<DeviceId>& devices) {
  return fold_host_set(inventory.names_of(devices));
}

std::vector<std::string> never_tested(const RunReport& report) {
  const Inventory& inventory = report.inventory;
  std::map<std::pair<std::vector<DeviceId>, std::vector<CableId>>, std::vector<std::string>> stages_of;
  for (const Gap& gap : report.gaps) stages_of[{gap.hosts, gap.cables}].push_back(gap.stage);
  std::vector<std::string> lines;
  for (const auto& [parts, stages] : stages_of) {
    const auto& [hosts, cables] = parts;
    std::vector<std::string> what;
    if (!hosts.empty()) what.push_back(folded_names(inventory, hosts));
    if (!cables.empty())
      what.push_back(fmt::format("{}{}{}", counted(cables.size(), "cable"), cables.size() == 1 ? ", " : ", such as ",
                                 inventory.describe(cables.front())));
    lines.push_back(
        fmt::format("{}{}: {}", stages.size() == 1 ? "Stage " : "Stages ", join(stages, ", "), join(what, "; ")));
  }
  std::map<std::string_view, std::vector<DeviceId>> absent;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    const Device& device = inventory.devices()[i];
    if (device.is_planned() || device.os == Os::none)
      absent[device.is_planned() ? "Planned, and no part of this report" : "Never contacted (os: none)"].push_back(
          id_at<DeviceId>(i));
  }
  for (const auto& [why, devices] : absent)
    lines.push_back(fmt::format("{}: {}", why, folded_names(inventory, devices)));
  return lines;
}

// Only checks that judged nothing at all. Those that need --apply come first.
std::vector<std::string> skipped_checks(const RunReport& report) {
  std::unordered_map<std::string_view, const Finding*> first_skip;
  for (const Finding& finding : report.findings) {
    const auto [entry, is_new] = first_skip.try_emplace(finding.check, &finding);
    if (finding.status != Status::skip) entry->second = nullptr;
  }
  std::map<std::pair<bool, std::string_view>, std::set<std::string>> by_reason;
  for (const auto& [check, finding] : first_skip) {
    if (finding != nullptr) by_reason[{!waits_for_apply(*finding), finding->observed}].emplace(check);
  }
  std::vector<std::string> lines;
  lines.reserve(by_reason.size());
  for (const auto& [reason, checks] : by_reason)
    lines.push_back(fmt::format("{}: {}", first_few({checks.begin(), checks.end()}, kMostNamedInALine), reason.second));
  return lines;
}

std::vector<std::string> waived_findings(const RunReport& report) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::set<std::string>> devices;
  for (const Finding& finding : report.findings) {
    if (finding.waived)
      devices[{finding.check, finding.waived->reason, finding.waived->expires}].insert(finding.device);
  }
  const std::string today = utc_text(report.written).substr(0, 10);
  std::vector<std::string> lines;
  for (const auto& [waiver, names] : devices) {
    const auto& [check, reason, expires] = waiver;
    lines.push_back(fmt::format("{}, until {}{}: {} (on {})", check, expires, expires < today ? " (since expired)" : "",
                                reason, fold_host_set({names.begin(), names.end()})));
  }
  return lines;
}

}  // namespace

std::string utc_text(std::chrono::sys_seconds time) {
  return fmt::format("{:%F %H:%M} UTC", fmt::gmtime(time.time_since_epoch().count()));
}

std::string age_text(std::chrono::seconds age) {
  using std::chrono::floor;
  if (age < std::chrono::hours(2)) return fmt::format("{} min", floor<std::chrono::minutes>(age).count());
  if (age < std::chrono::days(2)) return fmt::format("{} h", floor<std::chrono::hours>(age).count());
  return fmt::format("{} days", floor<std::chrono::days>(age).count());
}

std::string first_few(std::vector<std::string> items, std::size_t most) {
  const std::size_t more = items.size() - std::min(items.size(), most);
  items.resize(items.size() - more);
  return join(items, ", ") + (more > 0 ? fmt::format(" and {} more", with_separators(more)) : "");
}

std::string headline_of(const RunReport& report) {
  return uppercase(report.verdict ? name_of(report.verdict->kind) : name_of(report.acceptance));
}

Status mood_of(const RunReport& report) {
  return !report.verdict && report.acceptance == Acceptance::incomplete ? Status::error : status_for(report.overall);
}

std::string title_of(const RunReport& report) {
  return fmt::format("{}{}{}", report.verdict ? "Incident report" : "Acceptance report",
                     report.inventory.name.empty() ? "" : ": ", report.inventory.name);
}

std::string extent_of(const RunReport& report) {
  const auto& devices = report.inventory.devices();
  const auto hosts = static_cast<std::size_t>(std::ranges::count_if(devices, &Device::is_host));
  const std::string newest = utc_text(report.runs.front().started);
  return fmt::format("{}; {}",
                     devices.empty() ? "Logs alone"
                                     : fmt::format("{}, {} and {}", counted(hosts, "host"),
                                                   counted(devices.size() - hosts, "switch", "switches"),
                                                   counted(report.inventory.cables().size(), "cable")),
                     report.runs.size() == 1 ? "one run, of " + newest
                                             : fmt::format("{} runs, from {} to {}", report.runs.size(),
                                                           utc_text(report.runs.back().started), newest));
}

std::string selection_text(const Selection& selection) {
  std::vector<std::string> parts;
  for (const auto& [name, value] :
       {std::pair("hosts ", selection.hosts), {"racks ", selection.racks}, {"plane ", selection.plane}}) {
    if (!value.empty()) parts.push_back(name + value);
  }
  return parts.empty() ? "everything" : join(parts, "; ");
}

std::string location_of(const Finding& finding) {
  if (finding.peer_device.empty())
    return fmt::format("{}{}{}", finding.device, finding.component.empty() ? "" : " ", finding.component);
  return fmt::format("{}:{} <-> {}:{}", finding.device, finding.component, finding.peer_device, finding.peer_port);
}

std::string rack_of(const Inventory& inventory, const Finding& finding) {
  const auto [device, port] = whereabouts_of(inventory, finding);
  if (!device) return "";
  if (!inventory[*device].rack.empty() || !port) return inventory[*device].rack;
  const std::string& of_cable = inventory[cable_of(*port)].rack;
  return of_cable.empty() ? inventory.owner(peer_of(*port)).rack : of_cable;
}

std::vector<StageTally> stage_tallies(const RunReport& report) {
  std::vector<StageTally> tallies;
  std::unordered_map<std::string_view, std::size_t> stage_of;
  for (const ReportedStage& stage : report.stages) {
    for (const auto& check : stage.checks) stage_of.try_emplace(check, tallies.size());
    tallies.push_back({stage.name});
    for (const Gap& gap : report.gaps) tallies.back().untested_hosts += gap.stage == stage.name ? gap.hosts.size() : 0;
  }
  StageTally rest{"the run itself"};
  for (const Finding& finding : report.findings) {
    const auto stage = stage_of.find(finding.check);
    ++(stage == stage_of.end() ? rest : tallies[stage->second]).counts.at(static_cast<std::size_t>(finding.status));
  }
  if (rest[Status::warn] + rest[Status::error] + rest[Status::fail] > 0) tallies.push_back(rest);
  return tallies;
}

std::vector<TitledLines> exceptions_of(const RunReport& report) {
  return {
      {"Never tested", never_tested(report)}, {"Skipped", skipped_checks(report)}, {"Waived", waived_findings(report)}};
}

TitledLines evidence_against(const Culprit& culprit, const Verdict& verdict) {
  TitledLines part{fmt::format("{}: {} (confidence {:.1f}%)",
                               verdict.kind == VerdictClass::undetermined ? "Where it began" : "Culprit",
                               describe(culprit), culprit.confidence * 100),
                   culprit.evidence};
  for (const Culprit& other : culprit.alternatives)
    part.lines.push_back(fmt::format("Cannot be told from the {}.", describe(other)));
  return part;
}

TitledLines faults_beside(const Verdict& verdict) {
  TitledLines part{"Also at fault, but not the cause", {}};
  for (const Culprit& other : verdict.beside) part.lines.push_back(other.evidence.front());
  return part;
}

bool is_done_by_its_command(const Action& action) {
  return action.kind == ActionKind::cancel || action.kind == ActionKind::isolate;
}

std::vector<TitledLines> argument_of(const Verdict& verdict) {
  std::vector<TitledLines> parts = {{"The job", verdict.job}};
  for (const Culprit& culprit : verdict.culprits) parts.push_back(evidence_against(culprit, verdict));
  TitledLines next{"Next", {}};
  for (const Action& action : verdict.actions) {
    const char* lead = is_done_by_its_command(action) ? " Run: " : " Then: ";
    next.lines.push_back(
        fmt::format("{}: {}{}{}", action.target, action.advice, action.command.empty() ? "" : lead, action.command));
  }
  parts.insert(parts.end(),
               {faults_beside(verdict), {"Ruled out", verdict.ruled_out}, {"Not settled", verdict.unmeasured}, next});
  std::erase_if(parts, [](const TitledLines& part) { return part.lines.empty(); });
  return parts;
}

std::vector<Limit> limits_of(const RunReport& report) {
  std::vector<Limit> limits;
  for (const RunSummary& run : report.runs) {
    for (const Limit& limit : run.limits) {
      if (std::ranges::count(limits, limit) == 0) limits.push_back(limit);
    }
  }
  return limits;
}

std::vector<Limit> provenance_of(const RunReport& report) {
  std::set<std::string> versions;
  for (const RunSummary& run : report.runs) versions.insert(run.starctl_version);
  std::vector<Limit> lines = {{"Versions", fmt::format("measured by starctl {}; judged by {} on {}",
                                                       join({versions.begin(), versions.end()}, ", "),
                                                       report.starctl_version, utc_text(report.written))},
                              {"Inventory SHA-256", report.hashes.inventory},
                              {"Settings SHA-256", report.hashes.settings},
                              {"Evidence SHA-256", report.hashes.evidence}};
  std::erase_if(lines, [](const Limit& line) { return line.value.empty(); });
  return lines;
}

std::string comparison_text(const Comparison& comparison) {
  const auto count = [&](Trend trend) {
    return with_separators(static_cast<std::size_t>(std::ranges::count(comparison.shifts, trend, &Shift::trend)));
  };
  return fmt::format("Since {}: {} fixed, {} new or worse, {} still standing, {} not tested again.",
                     utc_text(comparison.old.started), count(Trend::fixed), count(Trend::worse),
                     count(Trend::unchanged), count(Trend::not_retested));
}

std::string shift_text(const Shift& shift) {
  if (shift.trend == Trend::fixed || shift.trend == Trend::not_retested)
    return fmt::format("{}{}", shift.trend == Trend::fixed ? "fixed; was " : "not tested again; was ",
                       name_of(shift.was.value_or(Status::fail)));
  const Finding& now = shift.finding;
  const std::string status =
      now.waived ? fmt::format("waived {}", name_of(now.waived->was)) : std::string(name_of(now.status));
  if (!shift.was) return "new: " + status;
  return fmt::format("{}{}; was {}", shift.trend == Trend::worse ? "worse: " : "standing: ", status,
                     name_of(*shift.was));
}

std::vector<PunchItem> punch_list(const RunReport& report) {
  std::map<std::pair<std::string, RunIndex>, std::vector<Finding>> groups;
  for (const DatedFinding& finding : report.findings) {
    if (finding.status >= Status::error)
      groups[{rack_of(report.inventory, finding), finding.run}].push_back(static_cast<const Finding&>(finding));
  }
  std::vector<PunchItem> items;
  for (const auto& [group, findings] : groups) {
    for (const auto& [first, where, count] : fold_findings(findings)) {
      const auto port = whereabouts_of(report.inventory, *first).port;
      items.push_back({group.first,
                       {*first, group.second},
                       where,
                       port && count == 1 ? report.inventory[cable_of(*port)].label : ""});
    }
  }
  std::stable_sort(items.begin(), items.end(), [](const PunchItem& a, const PunchItem& b) {
    return a.rack == b.rack ? a.finding.status > b.finding.status : natural_less(a.rack, b.rack);
  });
  return items;
}

}  // namespace starctl
