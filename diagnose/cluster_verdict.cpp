#include "diagnose/cluster_verdict.h"

#include <cmath>
#include <set>

#include "core/escape.h"
#include "core/host_set.h"

namespace starctl {
namespace {

bool is_tuning(const Finding& finding) { return finding.spec->weight == Weight::tuning; }

// Whether a finding prevents a healthy verdict: something was not measured, or it failed without naming a part.
bool leaves_doubt(const Finding& finding) {
  if (is_tuning(finding) || finding.cause == ErrorKind::not_installed) return false;
  return finding.status == Status::error || is_link_defect(finding) ||
         (finding.status == Status::fail && names_no_part(finding) && finding.check != "fabric.path");
}

struct Gap {
  const Finding* first;
  std::vector<std::string> devices;
  std::size_t cables = 0;
};

void add_gaps(const std::vector<Finding>& findings, const std::set<std::string>& blamed, const std::string& rerun,
              Verdict& verdict) {
  std::vector<Gap> gaps;
  std::map<std::string, std::size_t> places;
  for (const Finding& finding : findings) {
    if (!leaves_doubt(finding) || (finding.spec->needs == Needs::login && blamed.contains(finding.device))) continue;
    const auto [place, is_new] = places.try_emplace(finding.observed, gaps.size());
    if (is_new) gaps.push_back({&finding});
    Gap& gap = gaps[place->second];
    gap.devices.push_back(finding.device);
    if (!finding.peer_device.empty()) ++gap.cables;
  }
  for (const Gap& gap : gaps) {
    const std::string devices = fold_host_set(gap.devices);
    const std::string subject =
        gap.cables > 0 ? fmt::format("{} of {}", counted(gap.cables, "cable"), devices) : devices;
    verdict.unmeasured.push_back(fmt::format(
        "{}: {}{}", subject, is_link_defect(*gap.first) ? gap.first->check + " fails: " : "", gap.first->observed));
    if (verdict.culprits.empty()) verdict.actions.push_back({ActionKind::measure, devices, gap.first->remedy, rerun});
  }
}

std::string cleared_cables(const FabricFacts& fabric, const std::vector<Finding>& findings) {
  std::size_t cleared = 0;
  std::size_t in_scope = 0;
  for (const Finding& finding : findings) {
    if (finding.check == "fabric.loss" && finding.status == Status::pass) ++cleared;
    if (finding.check == "fabric.coverage" && !finding.peer_device.empty()) ++in_scope;
  }
  if (cleared == 0) return "";
  // A cable may lose `allowed` packets and still pass. `excluded` is the 95% upper bound of its true loss rate.
  const double allowed = std::floor(fabric.settings.max_loss.value * fabric.settings.packets);
  const Ratio excluded{(allowed + 3 + 1.3 * std::sqrt(allowed)) / fabric.settings.packets};
  return fmt::format("{} of {}: each carried {} or more packets each way, which excludes loss above {}.",
                     with_separators(cleared), counted(in_scope, "cable"), with_separators(fabric.settings.packets),
                     to_string(excluded));
}

// A clean sweep covers only its own time, flows and load, so the verdict says what those were.
std::vector<std::string> extent_of_sweep(const SweepEvidence& sweep, const FabricFacts& fabric) {
  if (!sweep.summary) return {};
  const SweepSummary& summary = *sweep.summary;
  std::vector<std::string> lines = {fmt::format(
      "The probes ran for {} s, over {} in the jobs' traffic class{}. A fault that comes and goes needs `diagnose "
      "--time`, and one that shows only under load `probe soak`.",
      decimal(std::chrono::duration<double>(summary.took).count(), 1),
      counted(sweep.flows.size() + summary.survey_flows, "flow"),
      fabric.busiest_port ? fmt::format(", with the busiest port at {} of its speed", to_string(*fabric.busiest_port))
                          : ", at up to 4% of each host's speed")};
  // If three flows are expected to fail, at least one does with a probability of 95%.
  constexpr double kExpectedFailures = 3;
  if (const auto flows = static_cast<double>(summary.fewest_flows_across); flows > kExpectedFailures)
    lines.push_back(
        fmt::format("{} of {} of ports were tried, with about {} flows or more across each cable each way. That finds "
                    "a cable that black-holes {} of flows, with a probability of 95%.",
                    with_separators(summary.pairs), counted(summary.possible_pairs, "pair"),
                    with_separators(summary.fewest_flows_across), to_string(Ratio{kExpectedFailures / flows})));
  return lines;
}

std::string cleared_hosts(const Inventory& inventory, const std::vector<Finding>& findings) {
  std::map<std::string, bool> sound;
  std::set<std::string> passed;
  for (const Finding& finding : findings) {
    const auto device = inventory.find_device(finding.device);
    if (!device || !inventory[*device].is_host() || finding.spec == &kSiteCheckSpec ||
        finding.spec->needs != Needs::host || is_tuning(finding))
      continue;
    sound.try_emplace(finding.device, true).first->second &= finding.status < Status::error;
    if (finding.status == Status::pass) passed.insert(finding.check);
  }
  std::vector<std::string> hosts;
  for (const auto& [host, is_sound] : sound) {
    if (is_sound) hosts.push_back(host);
  }
  if (hosts.empty() || passed.empty()) return "";
  std::set<std::string> families;
  for (const auto& id : passed) families.insert(id.substr(0, id.find('.')));
  return fmt::format("{}: no fault in {} ({}).", fold_host_set(hosts), counted(passed.size(), "check"),
                     join({families.begin(), families.end()}, ", "));
}

std::string summary_of(const std::vector<SuspectedPart>& suspected_parts) {
  const SuspectedPart& first = suspected_parts.front();
  std::string summary = fmt::format("The {} {}", describe(first.culprit), first.symptom);
  std::vector<std::string> others;
  for (const Culprit& other : first.culprit.alternatives) {
    if (other.kind != CulpritKind::nic) others.push_back(describe(other));
  }
  if (others.size() == 1) summary += ", unless it is the " + others.front();
  if (others.size() > 1) summary += fmt::format(", unless it is one of {} other parts", others.size());
  if (suspected_parts.size() > 1)
    summary += fmt::format("; {} at fault", counted(suspected_parts.size() - 1, "more part is", "more parts are"));
  return summary + ".";
}

}  // namespace

std::string target_of(const Culprit& culprit) {
  return percent_encode(culprit.device) + (culprit.port.empty() ? "" : ":" + percent_encode(culprit.port));
}

ClusterAssessment assess_cluster(const Inventory& inventory, const ClusterFacts& facts, const FabricFacts* fabric,
                                 const std::vector<Finding>& findings) {
  const std::string cables = fabric != nullptr ? cleared_cables(*fabric, findings) : "";
  const std::string hosts = cleared_hosts(inventory, findings);
  ClusterAssessment cluster{find_suspected_parts(inventory, &facts, fabric, findings),
                            {cables, hosts},
                            !cables.empty(),
                            !hosts.empty(),
                            fabric == nullptr && !inventory.cables().empty()};
  if (fabric != nullptr && !cables.empty()) {
    const auto extent = extent_of_sweep(facts.sweep, *fabric);
    cluster.ruled_out.insert(cluster.ruled_out.begin() + 1, extent.begin(), extent.end());
  }
  std::erase(cluster.ruled_out, "");
  return cluster;
}

Verdict reach_verdict(const Inventory& inventory, const ClusterAssessment& cluster,
                      const std::vector<Finding>& findings, const std::string& rerun) {
  Verdict verdict{.summary = "", .ruled_out = cluster.ruled_out};
  const auto& suspected_parts = cluster.suspected_parts;
  std::set<std::string> blamed;
  for (const SuspectedPart& suspected : suspected_parts) {
    verdict.culprits.push_back(suspected.culprit);
    verdict.actions.push_back({ActionKind::repair,
                               suspected.remedy_at.empty() ? target_of(suspected.culprit) : suspected.remedy_at,
                               suspected.remedy, rerun});
    if (suspected.culprit.port.empty()) blamed.insert(suspected.culprit.device);
  }
  add_gaps(findings, blamed, rerun, verdict);
  if (cluster.lacks_a_sweep) {
    verdict.unmeasured.emplace_back("no cable was probed");
    if (verdict.actions.empty())
      verdict.actions.push_back({ActionKind::measure, inventory.name, "Sweep the fabric.", rerun});
  }

  if (!suspected_parts.empty()) {
    verdict.kind = suspected_parts.front().blames;
    verdict.summary = summary_of(suspected_parts);
  } else if (!verdict.unmeasured.empty()) {
    verdict.summary =
        fmt::format("No part can be named, and the cluster cannot be cleared: {}{}.", verdict.unmeasured.front(),
                    verdict.unmeasured.size() > 1 ? fmt::format(" (and {} more)", verdict.unmeasured.size() - 1) : "");
  } else if (verdict.ruled_out.empty()) {
    verdict.summary = "Nothing was measured: no host in the selection can be logged in to.";
  } else {
    verdict.kind = VerdictClass::healthy;
    verdict.summary = "No fault was found in the hosts or the cables between them.";
    if (!cluster.has_cleared_cables) verdict.summary = "No fault was found in the hosts; no cable was probed.";
    if (!cluster.has_cleared_hosts) verdict.summary = "No fault was found in the cables; no host was checked.";
  }
  return verdict;
}

}  // namespace starctl
