#pragma once

#include <memory>

#include "diagnose/assessment.h"
#include "probes/path_finder.h"

namespace starctl {

enum class RoundResult : std::uint8_t {
  clear,
  located,  // the counts of this round confirm exactly one fault
  unclear,  // there is loss, and a full sweep is needed to locate it
  moved     // flows no longer take the paths that were traced
};

// The probing behind `watch`. Each round sends a few packets over every cable, always on the same "steady" flows, and
// more after any loss. The caller must add the prober's records to `facts`, and clear its counts before each round.
class LossMonitor {
 public:
  LossMonitor(SweepScope sweep_scope, const ClusterFacts& facts, std::unique_ptr<Prober> prober)
      : sweep_scope_(std::move(sweep_scope)),
        facts_(facts),
        prober_(std::move(prober)),
        paths_(sweep_scope_, facts_, *prober_) {}

  void find_flows();
  RoundResult round();
  // Runs a survey (reach_survey.h), because the steady flows use few routes. Returns false if any survey flow fails.
  bool do_all_routes_work();

  // From now on, loss on flows across this part is ignored.
  void expect_loss_at(const Part& part);
  bool have_moved(const std::vector<FlowId>& flows) { return paths_.have_moved(flows); }
  bool has_lost_at(const Part& part) const;  // in the last round

  // Measures the round-trip time of one new flow from each host, always to the same peer.
  std::map<DeviceId, Micros> measure_round_trips();

  std::size_t cables_to_probe() const { return cables_owed_; }
  std::size_t cables_crossed() const { return cables_crossed_; }

 private:
  std::vector<FlowId> lossy_flows() const;
  std::map<FlowId, PacketCount> flows_beside(const std::vector<FlowId>& lossy) const;
  bool has_repeated_loss(const std::vector<FlowId>& lossy);
  RoundResult follow_up();

  SweepScope sweep_scope_;
  const ClusterFacts& facts_;
  std::unique_ptr<Prober> prober_;
  PathFinder paths_;
  Routes routes_;
  std::map<FlowId, PacketCount> steady_;
  std::map<PortId, std::vector<FlowId>> across_;  // by receiving port: the flows known to cross it
  std::set<FlowId> expected_;                     // flows whose loss is ignored
  std::map<CableId, std::size_t> lossy_rounds_;
  std::uint32_t round_ = 0;
  std::size_t cables_owed_ = 0;
  std::size_t cables_crossed_ = 0;
};

}  // namespace starctl
