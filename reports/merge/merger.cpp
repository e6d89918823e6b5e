#include "reports/merge/merger.h"

#include <algorithm>

#include "core/text.h"
#include "reports/merge/acceptance.h"
#include "reports/merge/figures.h"

namespace starctl {
namespace {

// The others speak of the run itself, and what it left undone is counted by stage.
bool is_of_a_stage(const Finding& finding) {
  return finding.spec->needs != Needs::whole_run && finding.spec->needs != Needs::idle_hosts;
}

bool is_objection(const Finding& finding) { return finding.status >= Status::warn && is_of_a_stage(finding); }

// The same for either end of a cable.
std::vector<std::string> objection_key(const Finding& finding) {
  std::pair here(finding.device, finding.component);
  if (!finding.peer_device.empty()) here = std::min(here, {finding.peer_device, finding.peer_port});
  return {finding.check, here.first, here.second};
}

}  // namespace

RunMerger::RunMerger(const Inventory& newest)
    : report_{newest}, retests_(report_.inventory), coverage_(report_.inventory) {}

void RunMerger::index_findings() {
  for (std::size_t i = places_.size(); i < report_.findings.size(); ++i) {
    const Finding& finding = report_.findings[i];
    places_.emplace(Subject{finding.check, finding.device, finding.component}, i);
  }
}

void RunMerger::keep_if_current(const Finding& finding, const JudgedRun& run, const Renumbering& in_newest) {
  // A misdated run may be the newest, so no other run is known to have tested its objections again.
  const bool may_be_retested = !run.summary.is_misdated || !is_objection(finding);
  if (!is_of_a_stage(finding) || (may_be_retested && retests_.replace(finding, run, in_newest))) return;
  const auto [device, port] = whereabouts_of(run.inventory, finding);
  const auto same = device ? in_newest(*device) : std::nullopt;
  const bool is_out_of_reach = same && finding.status == Status::error && run.inventory[*device].has_login() &&
                               !report_.inventory[*same].has_login();
  if ((device && !same) || (port && !in_newest(*port)) || is_out_of_reach) {
    report_.retired_findings += finding.status >= Status::error ? 1 : 0;
    return;
  }
  const DatedFinding dated{finding, id_at<RunIndex>(report_.runs.size())};
  const auto [first, last] = places_.equal_range({finding.check, finding.device, finding.component});
  for (auto place = first; place != last; ++place) {
    DatedFinding& newer = report_.findings[place->second];
    if (newer.status == Status::skip && finding.status != Status::skip && std::next(first) == last) {
      newer = dated;
      return;
    }
    if (finding.status == Status::skip || (newer.status == finding.status && newer.observed == finding.observed))
      return;
  }
  report_.findings.push_back(dated);
}

void RunMerger::add_assets(JudgedRun& run, const Renumbering& in_newest) {
  // A newer run that read a device's parts of one kind has the whole list of them; modules go by port.
  std::set<std::pair<DeviceId, std::string>> listed_here;
  for (Asset& asset : run.assets) {
    const auto device = in_newest(asset.device);
    if (!device) continue;
    std::pair key(*device,
                  fmt::format("{}{}", name_of(asset.kind), asset.kind == AssetKind::module ? asset.component : ""));
    if (listed_assets_.contains(key)) continue;
    listed_here.insert(std::move(key));
    asset.device = *device;
    report_.assets.push_back(std::move(asset));
  }
  listed_assets_.merge(listed_here);
}

void RunMerger::add(JudgedRun run, bool has_older) {
  const Renumbering in_newest(run.inventory, report_.inventory);
  const Renumbering same_machines = replaced_.same_machines_in(run, in_newest);
  if (report_.runs.empty()) {
    report_.findings.reserve(run.result.findings.size());
    for (const Finding& finding : run.result.findings) report_.findings.push_back({finding});
    report_.verdict = run.result.verdict;
  } else {
    index_findings();
    // The fault of a replaced host may lie in its cable or its rack, so only its passes leave with it.
    for (const Finding& finding : run.result.findings)
      keep_if_current(finding, run, finding.status >= Status::warn ? in_newest : same_machines);
    report_.verdict.reset();
  }
  if (has_older && !run.summary.is_misdated) retests_.add(run, in_newest);
  coverage_.add(run, same_machines);
  add_figures(run, same_machines, report_.figures);
  add_assets(run, same_machines);
  report_.runs.push_back(std::move(run.summary));
}

void RunMerger::compare_with(const JudgedRun& old) {
  const Renumbering in_newest(old.inventory, report_.inventory);
  Comparison& comparison = report_.comparison.emplace(Comparison{old.summary});
  newer_runs_ = report_.runs.size();
  for (const Finding& finding : old.result.findings) {
    if (is_objection(finding))
      comparison.shifts.push_back({retests_.replace(finding, old, in_newest) ? Trend::fixed : Trend::not_retested,
                                   finding, gravity_of(finding)});
  }
}

// Until now the shifts are the old run's objections.
void RunMerger::add_todays_objections(std::vector<Shift>& shifts) const {
  std::map<std::vector<std::string>, std::optional<Status>> before;
  for (const Shift& shift : shifts)
    before[objection_key(shift.finding)] = std::max(before[objection_key(shift.finding)], shift.was);
  std::vector<Shift> today;
  std::set<std::vector<std::string>> standing;
  for (const DatedFinding& finding : report_.findings) {
    if (!is_objection(finding) || index_of(finding.run) >= newer_runs_) continue;
    const auto was = before[*standing.insert(objection_key(finding)).first];
    today.push_back(
        {was < gravity_of(finding) ? Trend::worse : Trend::unchanged, static_cast<const Finding&>(finding), was});
  }
  std::erase_if(shifts, [&](const Shift& shift) { return standing.contains(objection_key(shift.finding)); });
  shifts.insert(shifts.end(), today.begin(), today.end());
  std::stable_sort(shifts.begin(), shifts.end(), [](const Shift& a, const Shift& b) { return a.trend < b.trend; });
}

RunReport RunMerger::finish() && {
  if (report_.comparison) add_todays_objections(report_.comparison->shifts);
  report_.hosts_without_acceptance = coverage_.hosts_without_acceptance();
  report_.replaced_hosts = replaced_.all();
  report_.stages = coverage_.stages();
  report_.gaps = coverage_.gaps();
  std::stable_sort(report_.assets.begin(), report_.assets.end(), [](const Asset& a, const Asset& b) {
    return std::pair(a.device, a.kind) < std::pair(b.device, b.kind);
  });
  decide_acceptance(report_);
  return std::move(report_);
}

}  // namespace starctl
