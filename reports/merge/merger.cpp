#include "reports/merge/merger.h"

#include <algorithm>

#include "core/text.h"
#include "reports/merge/acceptance.h"
#include "reports/merge/report_checks.h"
#include "reports/merge/term_results.h"

namespace starctl {
namespace {

// False for a finding about the run itself. An older run's are dropped, because StageCoverage finds what is untested.
bool is_of_a_stage(const Finding& finding) {
  return finding.spec->needs != Needs::whole_run && finding.spec->needs != Needs::idle_hosts;
}

bool is_problem(const Finding& finding) { return finding.status >= Status::warn && is_of_a_stage(finding); }

// The key is the same for both ends of a cable.
std::vector<std::string> problem_key(const Finding& finding) {
  std::pair here(finding.device, finding.component);
  if (!finding.peer_device.empty()) here = std::min(here, {finding.peer_device, finding.peer_port});
  return {finding.check, here.first, here.second};
}

Speed speed_of_bits(double bit_rate) { return {static_cast<std::uint64_t>(std::max(bit_rate / 1e6, 1.0))}; }

std::optional<FromTo> same_pair(const IdMap& in_newest, std::optional<PortId> from, std::optional<PortId> to) {
  const auto a = from ? in_newest(*from) : std::nullopt;
  const auto b = to ? in_newest(*to) : std::nullopt;
  return a && b ? std::optional(FromTo{*a, *b}) : std::nullopt;
}

// Keeps each pair's best result, because small messages or a shared uplink can be slow on healthy ports.
void add_bandwidths(const JudgedRun& run, const IdMap& in_newest, Figures& figures) {
  std::map<FromTo, Speed> best;
  for (const Transfer& transfer : run.result.measurements.transfers) {
    const TransferRecord& record = transfer.record;
    const auto pair = same_pair(in_newest, transfer.from, transfer.to);
    if (!pair || record.spec.measure != Measure::bandwidth || record.pattern == Pattern::loopback ||
        record.pattern == Pattern::incast)
      continue;
    const double directions = record.spec.both_ways ? 2 : 1;
    best[*pair] = std::max(best[*pair],
                           transfer.is_complete() ? speed_of_bits(transfer.bits_per_second() / directions) : Speed{});
  }
  figures.bandwidths.merge(best);
}

std::optional<Speed> line_rate_of(const Inventory& inventory, const CollectiveRow& row) {
  Speed total;
  for (const PortId port : row.first_rails) {
    const auto speed = inventory.planned_speed(cable_of(port));
    if (!speed) return std::nullopt;
    total.megabits += speed->megabits;
  }
  return total.megabits > 0 && row.hosts.size() > 1 ? std::optional(total) : std::nullopt;
}

// For each transport and collective, keeps the group with the most hosts.
void add_curves(const JudgedRun& run, Figures& figures) {
  std::map<std::pair<DataTransport, Collective>, BusCurve> curves;
  for (const CollectiveRow& row : run.result.measurements.collectives) {
    const CollectiveSpec& spec = row.figures.spec;
    BusCurve& curve = curves[{row.carrier, spec.collective}];
    if (row.hosts.size() > curve.hosts)
      curve = {row.carrier, spec.collective, row.hosts.size(), line_rate_of(run.inventory, row)};
    if (row.hosts.size() == curve.hosts)
      curve.points.try_emplace(Bytes{spec.bytes}, speed_of_bits(row.figures.bus_bytes_per_second * 8));
  }
  for (auto& [kind, curve] : curves) {
    const auto same = std::ranges::find_if(
        figures.curves, [key = kind](const BusCurve& each) { return key == std::pair(each.carrier, each.collective); });
    if (same == figures.curves.end()) {
      figures.curves.push_back(std::move(curve));
    } else if (same->hosts < curve.hosts) {
      *same = std::move(curve);
    }
  }
}

void add_gpu_speeds(const JudgedRun& run, const IdMap& in_newest, Figures& figures) {
  std::map<DeviceId, std::vector<GpuSpeed>> by_host;
  for (GpuSpeed gpu : run.result.measurements.gpus) {
    const auto host = in_newest(gpu.host);
    if (!host) continue;
    gpu.host = *host;
    by_host[*host].push_back(std::move(gpu));
  }
  figures.gpus.merge(by_host);
}

// Adds only the measurements that are still missing, so call it with the newest run first.
void add_figures(const JudgedRun& run, const IdMap& in_newest, Figures& figures) {
  add_bandwidths(run, in_newest, figures);
  add_curves(run, figures);
  add_gpu_speeds(run, in_newest, figures);
  for (std::size_t i = 0; i < run.result.sweep.probes.size(); ++i) {
    const auto cable = in_newest(id_at<CableId>(i));
    if (cable && run.result.sweep.probes[i].sent > 0) figures.probes.try_emplace(*cable, run.result.sweep.probes[i]);
  }
  for (BitErrorRate rate : run.result.links.bit_errors) {
    const auto port = in_newest(rate.port);
    if (!port) continue;
    rate.port = *port;
    figures.bit_errors.try_emplace({rate.basis, *port}, rate);
  }
  for (const DelayRow& row : run.result.measurements.delays) {
    if (const auto pair =
            same_pair(in_newest, find_named_port(run.inventory, row.from), find_named_port(run.inventory, row.to)))
      figures.delays.try_emplace(*pair, row.cell.alone.value_or(row.cell.together));
  }
}

// Hosts that have since left the plan do not count, or no later run could be as strong.
void count_group_size(JudgedRun& run, const IdMap& in_newest, const Inventory& newest) {
  const auto hosts = static_cast<std::size_t>(std::ranges::count_if(run.scope.hosts(), [&](DeviceId host) {
    const auto same = in_newest(host);
    return same && newest[*same].has_login() && run.inventory[host].has_login();
  }));
  for (const auto& check : run.effort.group_checks)
    run.effort.of_check[check].at_least("number of hosts", static_cast<double>(hosts), with_separators(hosts));
}

// A test that the terms leave out need not have worked. If it found a fault, that still counts.
void excuse_excluded_errors(const Terms& terms, std::vector<DatedFinding>& findings) {
  for (Finding& finding : findings) {
    if (finding.status != Status::error || !terms.excludes(finding.check) || !finding.spec->can_be_waived) continue;
    finding.status = Status::skip;
    finding.observed = "the terms do not require it, and it gave no result: " + finding.observed;
  }
}

}  // namespace

RunMerger::RunMerger(const Inventory& newest, Terms terms, std::chrono::sys_seconds now)
    : report_{.inventory = newest, .written = now, .terms = std::move(terms)},
      retests_(report_.inventory),
      coverage_(report_.inventory, report_.terms),
      racks_(report_.inventory),
      exchanges_(report_.inventory) {}

void RunMerger::keep_if_current(const Finding& finding, const JudgedRun& run, const IdMap& in_newest,
                                OlderResults& older) {
  if (!is_of_a_stage(finding)) return;
  const auto index = id_at<RunIndex>(report_.runs.size());
  // A run with an impossible start time may really be the newest, so no other run counts as a retest of its problems.
  const bool may_be_retested = !run.summary.is_misdated || !is_problem(finding);
  if (may_be_retested && older.is_replaced(finding, in_newest)) {
    if (unwaived_status(finding) == Status::fail) report_.repaired.push_back({finding, index});
    return;
  }
  const auto [device, port] = site_of(run.inventory, finding);
  const auto same = device ? in_newest(*device) : std::nullopt;
  const bool has_no_login_now = same && finding.status == Status::error && run.inventory[*device].has_login() &&
                                !report_.inventory[*same].has_login();
  if ((device && !same) || (port && !in_newest(*port)) || has_no_login_now) {
    report_.retired_findings += finding.status >= Status::error ? 1 : 0;
    return;
  }
  DatedFinding dated{finding, index};
  if (const auto weakness =
          finding.status >= Status::error ? older.weakness_of_retest(finding, in_newest) : std::nullopt)
    dated.remedy += fmt::format(" A later test does not clear this, because {}.", *weakness);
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

void RunMerger::add_assets(JudgedRun& run, const IdMap& in_newest) {
  // The newest run that lists a device's parts of one kind supplies all of them. Modules are merged by port.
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
  const auto index = id_at<RunIndex>(report_.runs.size());
  const IdMap in_newest(run.inventory, report_.inventory);
  count_group_size(run, in_newest, report_.inventory);
  exchanges_.add(run, in_newest, index);
  if (report_.runs.empty()) {
    report_.findings.reserve(run.result.findings.size());
    for (const Finding& finding : run.result.findings) report_.findings.push_back({finding});
    if (report_.terms.is_built_in) report_.verdict = run.result.verdict;
  } else {
    for (std::size_t i = places_.size(); i < report_.findings.size(); ++i) {
      const Finding& finding = report_.findings[i];
      places_.emplace(Subject{finding.check, finding.device, finding.component}, i);
    }
    OlderResults older(retests_, run);
    for (const Finding& finding : run.result.findings) keep_if_current(finding, run, in_newest, older);
    report_.verdict.reset();
  }
  if (has_older && !run.summary.is_misdated) retests_.add(run, in_newest);
  coverage_.add(run, in_newest, index);
  const IdMap same_machines = exchanges_.without_exchanged(run, in_newest, {});
  racks_.add(run, same_machines, index);
  add_figures(
      run,
      exchanges_.without_exchanged(run, in_newest, {.tests_gpus = true, .tests_nics = true, .tests_modules = true}),
      report_.figures);
  add_assets(run, same_machines);
  report_.runs.push_back(std::move(run.summary));
}

void RunMerger::compare_with(JudgedRun old) {
  const IdMap in_newest(old.inventory, report_.inventory);
  count_group_size(old, in_newest, report_.inventory);
  OlderResults older(retests_, old);
  Comparison& comparison = report_.comparison.emplace(Comparison{old.summary});
  newer_runs_ = report_.runs.size();
  for (const Finding& finding : old.result.findings) {
    if (is_problem(finding))
      comparison.changes.push_back({older.is_replaced(finding, in_newest) ? Trend::fixed : Trend::not_retested, finding,
                                    unwaived_status(finding)});
  }
}

// On entry, `changes` contains the problems of the old run.
void RunMerger::add_current_problems(std::vector<FindingChange>& changes) const {
  std::map<std::vector<std::string>, std::optional<Status>> before;
  for (const FindingChange& change : changes)
    before[problem_key(change.finding)] = std::max(before[problem_key(change.finding)], change.was);
  std::vector<FindingChange> current;
  std::set<std::vector<std::string>> unresolved;
  for (const DatedFinding& finding : report_.findings) {
    if (!is_problem(finding) || index_of(finding.run) >= newer_runs_) continue;
    const auto was = before[*unresolved.insert(problem_key(finding)).first];
    current.push_back(
        {was < unwaived_status(finding) ? Trend::worse : Trend::unchanged, static_cast<const Finding&>(finding), was});
  }
  std::erase_if(changes, [&](const FindingChange& change) { return unresolved.contains(problem_key(change.finding)); });
  changes.insert(changes.end(), current.begin(), current.end());
  std::ranges::stable_sort(changes, [](const FindingChange& a, const FindingChange& b) { return a.trend < b.trend; });
}

// The fault of an exchanged part may be in its cable or slot, so its problems are kept until they are retested.
void RunMerger::drop_passes_of_exchanged_parts() {
  if (exchanges_.all().empty()) return;
  std::erase_if(report_.findings, [&](const DatedFinding& finding) {
    if (finding.status >= Status::warn) return false;
    const StageTerms* stage = report_.terms.stage_with(finding.check);
    const AcceptanceTraits traits = stage != nullptr ? stage->traits : AcceptanceTraits{};
    const auto is_new = [&](auto part) { return !exchanges_.counts_for(part, traits, finding.run); };
    const auto [device, port] = site_of(report_.inventory, finding);
    return (device && is_new(*device)) ||
           (port && (is_new(cable_of(*port)) || is_new(report_.inventory.device_at(peer_of(*port)))));
  });
}

// A failure that a later run found again is not repaired. One that several runs found is listed once, with its oldest.
void RunMerger::settle_repairs() {
  if (report_.repaired.empty()) return;
  std::set<std::vector<std::string>> listed;
  std::set<std::string_view> failing_checks;
  std::set<std::pair<std::string_view, std::string_view>> failing_devices;  // with the check
  for (const Finding& finding : report_.findings) {
    if (unwaived_status(finding) < Status::error) continue;
    listed.insert(problem_key(finding));
    failing_checks.insert(finding.check);
    failing_devices.emplace(finding.device, finding.check);
  }
  std::ranges::stable_sort(report_.repaired, std::greater(), &DatedFinding::run);
  std::map<std::vector<std::string>, RunIndex> last_failed_in;
  for (const DatedFinding& finding : report_.repaired) last_failed_in[problem_key(finding)] = finding.run;
  std::erase_if(report_.repaired, [&](const Finding& finding) {
    // The later run may have named another part of the device, or another of the suspects.
    const bool may_remain =
        failing_devices.contains({finding.device, finding.check}) ||
        ((!finding.is_located || !finding.suspects.empty()) && failing_checks.contains(finding.check));
    return may_remain || !listed.insert(problem_key(finding)).second;
  });
  for (const Finding& finding : report_.repaired) {
    if (const auto port = site_of(report_.inventory, finding).port)
      coverage_.note_repair(cable_of(*port), last_failed_in.at(problem_key(finding)));
  }
}

RunReport RunMerger::finish(const std::function<void(std::vector<Finding>&)>& waive) && {
  if (report_.comparison) add_current_problems(report_.comparison->changes);
  drop_passes_of_exchanged_parts();
  settle_repairs();
  report_.exchanges = exchanges_.all();
  report_.stages = coverage_.stages();
  for (std::size_t i = 0; i < report_.inventory.devices().size(); ++i) {
    const Device& device = report_.inventory.devices()[i];
    if (!device.is_host() &&
        !listed_assets_.contains({id_at<DeviceId>(i), std::string(name_of(AssetKind::network_switch))}))
      report_.assets.push_back(
          {id_at<DeviceId>(i), AssetKind::network_switch, "", "", device.guid});  // known only from the plan
  }
  std::ranges::stable_sort(report_.assets, {}, [](const Asset& asset) { return std::pair(asset.device, asset.kind); });
  auto own_findings = run_report_checks(report_);
  waive(own_findings);
  for (Finding& finding : own_findings) report_.findings.push_back({std::move(finding)});
  if (!report_.verdict) {
    excuse_excluded_errors(report_.terms, report_.findings);
    assess_terms(coverage_, racks_, exchanges_, report_);
  }
  decide_acceptance(report_);
  return std::move(report_);
}

}  // namespace starctl
