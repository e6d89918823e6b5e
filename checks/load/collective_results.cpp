#include <map>

#include "checks/load/loaded.h"
#include "checks/load/nccl_grades.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

struct RankHistory {
  const AgentError* agent_error = nullptr;
  std::size_t collectives = 0;
  std::uint64_t wrong = 0;
  bool has_open_gap = false;  // its last run did not complete
  std::vector<Reroute> reroutes{};
};

std::map<DeviceId, std::map<PlaneId, RankHistory>> rank_histories(const CollectivesView& cluster) {
  std::map<DeviceId, std::map<PlaneId, RankHistory>> histories;
  for (const PortId port : loaded_ports(cluster, /*only_rdma=*/false))
    histories[cluster.inventory[port].device][cluster.inventory[cable_of(port)].plane];
  for (const CollectiveRun& run : cluster.facts.load.collectives) {
    for (const Member& member : run.members) {
      if (!member.report || member.rails.empty()) continue;
      RankHistory& history = histories[member.host][cluster.inventory[cable_of(member.rails.front())].plane];
      const auto& agent_error = member.report->agent_error;
      // When a host is lost, its neighbours report errors that are not their own fault.
      const bool is_side_effect =
          agent_error && (agent_error->kind == AgentErrorKind::abandoned ||
                          (agent_error->kind == AgentErrorKind::path && first_error_of(run) == nullptr));
      if (agent_error && !is_side_effect && history.agent_error == nullptr) history.agent_error = &*agent_error;
      history.has_open_gap = !run.is_complete();
      history.reroutes.insert(history.reroutes.end(), member.report->reroutes.begin(), member.report->reroutes.end());
      history.collectives += run.is_complete() ? member.report->timings.size() : 0;
      for (const CollectiveTiming& timing : member.report->timings) history.wrong += timing.wrong;
    }
  }
  return histories;
}

void judge_collective_results(const CollectivesView& cluster, Findings& findings) {
  if (!cluster.settings.has(Engine::builtin)) return;
  auto histories = rank_histories(cluster);
  for (const DeviceId host : cluster.hosts) {
    if (!histories.contains(host)) findings.on(host).skip("it has no cable in the plan");
    for (const auto& [plane, history] : histories[host]) {
      auto subject = findings.on(host, cluster.inventory[plane].name);
      if (history.wrong > 0) {
        std::move(subject).fail("no wrong value", counted(history.wrong, "wrong value"));
      } else if (history.agent_error != nullptr) {
        const bool is_path = history.agent_error->kind == AgentErrorKind::path;
        report_agent_error(
            std::move(subject), *history.agent_error,
            is_path ? "a working path to its peer; either end may be at fault" : "the host joins the collectives");
      } else if (history.collectives == 0 || history.has_open_gap || cluster.facts[host].lost) {
        std::move(subject).error(why_unmeasured(
            cluster, host, "its collectives did not complete, because too few working hosts have the same rails"));
      } else if (!history.reroutes.empty()) {
        report_detours(std::move(subject), counted(history.collectives, "collective") + ", verified", history.reroutes);
      } else {
        std::move(subject).pass(counted(history.collectives, "collective") + ", verified");
      }
    }
  }
}

}  // namespace

Check collective_results() {
  return {{.id = "collective.results",
           .summary = "the built-in collectives complete and every result is correct",
           .reads = "Each rank's report. Every output value is compared with the expected value.",
           .why = "A wrong sum silently corrupts a model, and one rank that cannot connect stops the whole job.",
           .remedy = "Take the hosts out of service, and test their memory and NICs.",
           .blames = Blames::nothing,
           .is_essential = true},
          judge_collective_results};
}

}  // namespace starctl::checks
