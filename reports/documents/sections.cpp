#include "reports/documents/sections.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/dates.h"
#include "core/host_set.h"
#include "core/text.h"
#include "reports/merge/judged_run.h"

namespace starctl {
namespace {

constexpr std::size_t kMostNamedInALine = 5;

std::vector<std::string> never_tested(const RunReport& report) {
  const Inventory& inventory = report.inventory;
  std::map<std::pair<std::vector<DeviceId>, std::vector<CableId>>, std::vector<std::string>> stages_of;
  for (const Gap& gap : report.gaps) stages_of[{gap.hosts, gap.cables}].push_back(gap.stage);
  std::vector<std::string> lines;
  for (const auto& [parts, stages] : stages_of) {
    const auto& [hosts, cables] = parts;
    std::vector<std::string> what;
    if (!hosts.empty()) what.push_back(fold_host_set(inventory.names_of(hosts)));
    if (!cables.empty())
      what.push_back(fmt::format("{}{}{}", counted(cables.size(), "cable"), cables.size() == 1 ? ", " : ", such as ",
                                 inventory.describe(cables.front())));
    lines.push_back(
        fmt::format("{}{}: {}", stages.size() == 1 ? "Stage " : "Stages ", join(stages, ", "), join(what, "; ")));
  }
  return lines;
}

// Lists the checks that were skipped on every device. Those that need --apply come first.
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

std::string punch_remedy(const Finding& finding, const RunReport& report) {
  std::string remedy = finding.remedy;
  if (!finding.is_located && finding.suspects.empty())
    remedy = "The fault may be in another part, so test before you replace anything. " + remedy;
  return finding.waived ? fmt::format("{} {}", waiver_text(*finding.waived, report), remedy) : remedy;
}

std::string selection_text(const Selection& selection) {
  std::vector<std::string> parts;
  for (const auto& [name, value] :
       {std::pair("hosts ", selection.hosts), {"racks ", selection.racks}, {"plane ", selection.plane}}) {
    if (!value.empty()) parts.push_back(name + value);
  }
  return parts.empty() ? "everything" : join(parts, "; ");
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

std::string_view headline_of(Acceptance acceptance) {
  if (acceptance == Acceptance::accepted) return "ACCEPTED";
  if (acceptance == Acceptance::conditional) return "ACCEPTED WITH CONDITIONS";
  return acceptance == Acceptance::rejected ? "REJECTED" : "INCOMPLETE";
}

std::string headline_of(const RunReport& report) {
  return report.verdict ? uppercase(name_of(report.verdict->kind)) : std::string(headline_of(report.acceptance));
}

Status headline_status(const RunReport& report) {
  if (report.verdict) return status_for(report.overall);
  if (report.acceptance == Acceptance::conditional) return Status::warn;
  return report.acceptance == Acceptance::incomplete ? Status::error : status_for(report.overall);
}

std::string asset_noun(AssetKind kind, std::size_t count) {
  if (kind == AssetKind::network_switch) return count == 1 ? "switch" : "switches";
  std::string noun(name_of(kind));
  if (kind == AssetKind::gpu) noun = "GPU";
  if (kind == AssetKind::nic) noun = "network adapter";
  return count == 1 ? noun : noun + "s";
}

bool is_expired(const Waived& waiver, const RunReport& report) {
  const auto last_day = parse_date(waiver.expires);
  return last_day && *last_day < std::chrono::floor<std::chrono::days>(report.written);
}

std::string waiver_text(const Waived& waiver, const RunReport& report) {
  return fmt::format("Waived until {}{}{}: {}{}", waiver.expires, is_expired(waiver, report) ? " (since expired)" : "",
                     waiver.approver.empty() ? "" : " by " + waiver.approver, waiver.reason,
                     waiver.reason.ends_with('.') ? "" : ".");
}

std::string title_of(const RunReport& report) {
  return fmt::format("{}{}{}", report.verdict ? "Incident report" : "Acceptance report",
                     report.inventory.name.empty() ? "" : ": ", report.inventory.name);
}

std::string scope_text(const RunReport& report) {
  const auto& devices = report.inventory.devices();
  const auto hosts = static_cast<std::size_t>(std::ranges::count_if(devices, &Device::is_host));
  const std::string newest = utc_text(report.runs.front().started);
  return fmt::format("{}; {}",
                     devices.empty() ? "Logs only"
                                     : fmt::format("{}, {} and {}", counted(hosts, "host"),
                                                   counted(devices.size() - hosts, "switch", "switches"),
                                                   counted(report.inventory.cables().size(), "cable")),
                     report.runs.size() == 1 ? "one run, started " + newest
                                             : fmt::format("{} runs, from {} to {}", report.runs.size(),
                                                           utc_text(report.runs.back().started), newest));
}

std::string rack_of(const Inventory& inventory, const Finding& finding) {
  const auto [device, port] = site_of(inventory, finding);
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
  StageTally run{"the run itself"};
  for (const Finding& finding : report.findings) {
    const auto stage = stage_of.find(finding.check);
    (stage == stage_of.end() ? run : tallies[stage->second]).counts.add(finding.status);
  }
  if (run.counts[Status::warn] + run.counts[Status::error] + run.counts[Status::fail] > 0) tallies.push_back(run);
  return tallies;
}

TitledLines completion_section(const RunReport& report) {
  TitledLines section{"To meet the terms", {}};
  for (const TermResult& term : report.term_results) {
    if (!term.remedy.empty()) section.lines.push_back(fmt::format("{}: {}", term.title, term.remedy));
  }
  return section;
}

std::vector<TitledLines> exceptions_of(const RunReport& report) {
  std::vector<TitledLines> sections = {{"Never tested", never_tested(report)}, {"Skipped", skipped_checks(report)}};
  std::erase_if(sections, [](const TitledLines& section) { return section.lines.empty(); });
  return sections;
}

TitledLines evidence_against(const Culprit& culprit, const Verdict& verdict) {
  TitledLines part{fmt::format("{}: {} (confidence {:.1f}%)",
                               verdict.kind == VerdictClass::undetermined ? "Where it started" : "Culprit",
                               describe(culprit), culprit.confidence * 100),
                   culprit.evidence};
  for (const Culprit& other : culprit.alternatives)
    part.lines.push_back(fmt::format("The evidence also fits the {}.", describe(other)));
  return part;
}

TitledLines unrelated_faults(const Verdict& verdict) {
  TitledLines part{"Also faulty, but not the cause", {}};
  for (const Culprit& other : verdict.beside) part.lines.push_back(other.evidence.front());
  return part;
}

bool is_done_by_its_command(const Action& action) {
  return action.kind == ActionKind::cancel || action.kind == ActionKind::isolate;
}

std::vector<TitledLines> diagnosis_sections(const Verdict& verdict) {
  std::vector<TitledLines> parts = {{"The job", verdict.job}, {"Errors that nothing explains", verdict.unexplained}};
  for (const Culprit& culprit : verdict.culprits) parts.push_back(evidence_against(culprit, verdict));
  TitledLines next{"Next", {}};
  for (const Action& action : verdict.actions) {
    const char* lead = is_done_by_its_command(action) ? " Run: " : " Then: ";
    next.lines.push_back(
        fmt::format("{}: {}{}{}", action.target, action.advice, action.command.empty() ? "" : lead, action.command));
  }
  parts.insert(
      parts.end(),
      {unrelated_faults(verdict), {"Ruled out", verdict.ruled_out}, {"Not determined", verdict.unmeasured}, next});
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
  std::vector<Limit> lines = {{"Versions", fmt::format("measured by starctl {}; evaluated by {} on {}",
                                                       join({versions.begin(), versions.end()}, ", "),
                                                       report.starctl_version, utc_text(report.written))},
                              {"Inventory SHA-256", report.hashes.inventory},
                              {"Settings SHA-256", report.hashes.settings},
                              {"Evidence SHA-256", report.hashes.evidence},
                              {"Terms SHA-256", report.hashes.terms},
                              {"Waivers SHA-256", report.hashes.waivers},
                              {"Verdict SHA-256", report.hashes.verdict}};
  std::erase_if(lines, [](const Limit& line) { return line.value.empty(); });
  return lines;
}

std::string comparison_text(const Comparison& comparison) {
  const auto count = [&](Trend trend) {
    return with_separators(
        static_cast<std::size_t>(std::ranges::count(comparison.changes, trend, &FindingChange::trend)));
  };
  return fmt::format("Since {}: {} fixed, {} new or worse, {} unchanged, {} not tested again.",
                     utc_text(comparison.old.started), count(Trend::fixed), count(Trend::worse),
                     count(Trend::unchanged), count(Trend::not_retested));
}

std::string trend_text(const FindingChange& change) {
  if (change.trend == Trend::fixed || change.trend == Trend::not_retested)
    return fmt::format("{}{}", change.trend == Trend::fixed ? "fixed; was " : "not tested again; was ",
                       name_of(change.was.value_or(Status::fail)));
  const Finding& now = change.finding;
  const std::string status =
      now.waived ? fmt::format("waived {}", name_of(now.waived->was)) : std::string(name_of(now.status));
  if (!change.was) return "new: " + status;
  return fmt::format("{}{}; was {}", change.trend == Trend::worse ? "worse: " : "unchanged: ", status,
                     name_of(*change.was));
}

std::vector<PunchItem> punch_list(const RunReport& report) {
  std::map<std::pair<std::string, RunIndex>, std::vector<Finding>> groups;
  for (const DatedFinding& finding : report.findings) {
    if (finding.status >= Status::error || finding.waived)
      groups[{rack_of(report.inventory, finding), finding.run}].push_back(static_cast<const Finding&>(finding));
  }
  std::vector<PunchItem> items;
  for (const auto& [group, findings] : groups) {
    for (const auto& [first, where, count] : fold_findings(findings)) {
      const bool is_ambiguous = !first->suspects.empty();
      const auto port = site_of(report.inventory, *first).port;
      items.push_back({group.first,
                       {*first, group.second},
                       is_ambiguous ? join(first->suspects, " or ") : where,
                       port && count == 1 && !is_ambiguous ? report.inventory[cable_of(*port)].label : "",
                       punch_remedy(*first, report)});
    }
  }
  std::ranges::stable_sort(items, [](const PunchItem& a, const PunchItem& b) {
    return a.rack == b.rack ? a.finding.status > b.finding.status : natural_less(a.rack, b.rack);
  });
  return items;
}

std::string punch_status(const Finding& finding) {
  return std::string(finding.waived ? kWaivedStatus : name_of(finding.status));
}

TextRows stage_rows(const RunReport& report) {
  TextRows rows = {{"Stage", "Passed", "Warnings", "Failed", "Errors", "Skipped", "Hosts not tested"}};
  const auto cell = [](std::size_t count) { return count == 0 ? "-" : with_separators(count); };
  for (const StageTally& tally : stage_tallies(report))
    rows.push_back({tally.name, cell(tally.counts[Status::pass]), cell(tally.counts[Status::warn]),
                    cell(tally.counts[Status::fail]), cell(tally.counts[Status::error]),
                    cell(tally.counts[Status::skip]), cell(tally.untested_hosts)});
  return rows;
}

TextRows run_rows(const RunReport& report) {
  TextRows rows = {{"Started", "Age", "Playbook", "Selection", "Result", "Seal", "Directory"}};
  for (std::size_t i = 0; i < report.runs.size(); ++i) {
    const RunSummary& run = report.runs[i];
    rows.push_back({utc_text(run.started), age_text(report.age_of(id_at<RunIndex>(i))),
                    run.playbook.empty() ? run.command : run.playbook, selection_text(run.selection),
                    std::string(name_of(run.overall)), std::string(name_of(run.integrity)), run.dir});
  }
  return rows;
}

TextRows punch_rows(const RunReport& report) {
  TextRows rows = {{"Rack", kStatusHeading, "Check", "Where", "Observed", "Expected", "Remedy", "Age"}};
  for (const auto& [rack, finding, where, label, remedy] : punch_list(report))
    rows.push_back({rack.empty() ? "-" : rack, punch_status(finding), finding.check,
                    label.empty() ? where : fmt::format("{} (labelled {})", where, label), finding.observed,
                    finding.expected, remedy, age_text(report.age_of(finding.run))});
  return rows;
}

TextRows warning_rows(const RunReport& report) {
  std::vector<Finding> warnings;
  for (const Finding& finding : report.findings) {
    if (finding.status == Status::warn && !finding.waived) warnings.push_back(finding);
  }
  TextRows rows = {{"Check", "Where", "Observed", "Expected"}};
  for (const auto& [finding, where, count] : fold_findings(warnings))
    rows.push_back({finding->check, where, finding->observed, finding->expected});
  return rows;
}

TextRows change_rows(const Comparison& comparison) {
  TextRows rows = {{"Change", "Check", "Where", "Observed"}};
  for (const FindingChange& change : comparison.changes) {
    if (change.trend != Trend::unchanged)
      rows.push_back({trend_text(change), change.finding.check, location_of(change.finding), change.finding.observed});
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
