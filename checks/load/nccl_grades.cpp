#include "checks/load/nccl_grades.h"

#include <algorithm>
#include <map>

namespace starctl {
namespace {

constexpr double kShareForLargerGroups = 0.7;  // of the median pair's bandwidth, for groups of three or more hosts

// The result that is graded: the first collective, at its largest size. `figures` must not be empty.
const CollectiveFigures* scored(const std::vector<CollectiveFigures>& figures) {
  return &*std::ranges::max_element(figures, {}, [&](const CollectiveFigures& each) {
    return std::pair(each.spec.collective == figures.front().spec.collective, each.spec.bytes);
  });
}

double nccl_score_of(const CollectiveRun& run) {
  const auto figures = run.figures();
  if (figures.empty() || std::ranges::any_of(figures, [](const auto& each) { return each.wrong > 0; })) return 0;
  return run.ranks() == 1 ? scored(figures)->algorithm_bytes_per_second : scored(figures)->bus_bytes_per_second;
}

// A large ring is limited by latency unless each step carries enough data, so its speed is judged only then.
double required_share_for(const CollectiveRun& run) {
  constexpr std::uint64_t kLeastBytesForARank = 4 << 20;
  if (run.members.size() <= 2) return 1;
  const auto figures = run.figures();
  return !figures.empty() && scored(figures)->spec.bytes / run.ranks() >= kLeastBytesForARank ? kShareForLargerGroups
                                                                                              : 0;
}

// Hosts are compared with those of the same profile and number of GPUs.
NcclGrades grade_nccl(const Cluster& cluster, bool across_hosts) {
  using Kind = std::pair<std::string, std::uint32_t>;
  const auto kind_of = [&](const CollectiveRun& run) {
    return Kind(cluster.inventory[run.members.front().host].profile, run.members.front().gpus);
  };
  NcclGrades grades;
  std::map<Kind, std::map<DeviceId, double>> best;
  for (const CollectiveRun& run : cluster.facts.load.collectives) {
    const AgentError* agent_error = first_error_of(run);
    const bool is_evidence =
        run.is_complete() || (agent_error != nullptr && agent_error->kind != AgentErrorKind::unavailable &&
                              agent_error->kind != AgentErrorKind::abandoned);
    if (run.carrier != DataTransport::nccl || (run.members.size() > 1) != across_hosts || !is_evidence) continue;
    grades.runs.push_back(&run);
    grades.scores.push_back(nccl_score_of(run));
    for (const Member& member : run.members) {
      if (run.members.size() <= 2 && grades.scores.back() > 0)
        best[kind_of(run)][member.host] = std::max(best[kind_of(run)][member.host], grades.scores.back());
    }
  }
  std::map<Kind, double> typical;
  for (const auto& [kind, hosts] : best) {
    std::vector<double> scores;
    for (const auto& [host, score] : hosts) scores.push_back(score);
    typical[kind] = median_of(scores);
  }
  for (std::size_t i = 0; i < grades.runs.size(); ++i) {
    const CollectiveRun& run = *grades.runs[i];
    const auto& limits = cluster.profile_of(run.members.front().host).load;
    const double share = std::min(limits.min_fleet_share.value_or(Ratio{}).value, required_share_for(run));
    const Speed required = (across_hosts ? limits.min_network_bus : limits.min_host_bus).value_or(Speed{});
    grades.least.push_back(std::max(share * typical[kind_of(run)], required.bytes_a_second()));
    Attempt& attempt =
        grades.attempts.emplace_back(Attempt{{}, grades.scores[i] > 0 && grades.scores[i] >= grades.least[i]});
    for (const Member& member : run.members) attempt.parts.push_back(index_of(member.host));
  }
  // A larger group has a lower threshold than a pair, so a good result does not clear its hosts.
  auto evidence = grades.attempts;
  for (Attempt& attempt : evidence) {
    if (attempt.is_good && attempt.parts.size() > 2) attempt.parts.clear();
  }
  grades.localization = localize_faults(evidence);
  return grades;
}

}  // namespace

NcclGrades grade_nccl_hosts(const Cluster& cluster) { return grade_nccl(cluster, false); }
NcclGrades grade_nccl_groups(const Cluster& cluster) { return grade_nccl(cluster, true); }

const AgentError* first_error_of(const CollectiveRun& run) {
  const AgentError* first = nullptr;
  for (const Member& member : run.members) {
    if (!member.report) return nullptr;
    const auto& agent_error = member.report->agent_error;
    if (agent_error && (first == nullptr || agent_error->kind < first->kind)) first = &*agent_error;
  }
  return first;
}

std::string describe_nccl_run(const CollectiveRun& run, double score) {
  if (const AgentError* agent_error = first_error_of(run)) return agent_error->message;
  const auto figures = run.figures();
  for (const CollectiveFigures& each : figures) {
    if (each.wrong > 0) return fmt::format("{} produced {}", describe(each.spec), counted(each.wrong, "wrong value"));
  }
  return figures.empty() ? "no collective ran"
                         : fmt::format("{} over {}: {}", describe(scored(figures)->spec), counted(run.ranks(), "GPU"),
                                       as_byte_rate(score));
}

}  // namespace starctl
