#pragma once

#include <functional>
#include <random>
#include <set>

#include "inventory/topology.h"
#include "playbooks/run_plan.h"
#include "probes/prober.h"

namespace starctl {

// Stand-in for the network, for fabrics larger and faults rarer than a lab can offer quickly. Flows are hashed over
// shortest paths, and packets are dropped by lot. The sweep and the judges above it are the real ones.
class SimulatedFabric : private Prober {
 public:
  SimulatedFabric(Inventory inventory, std::uint32_t seed);

  struct Loss {
    double rate = 0;
    bool only_large = false;
    std::optional<std::uint32_t> only_in_round{};
    double share_of_flows = 1;
  };

  const Inventory& inventory() const { return plan_.inventory; }
  PortId port(const std::string& target) const;
  void lose_both_ways(CableId cable, Loss loss);
  void lose_on_arrival_at(DeviceId device, Loss loss);

  std::map<PortId, Loss> losses;  // by the port where packets arrive
  std::map<PortId, Micros> delays;
  bool delays_end_at_first_round = false;
  double background = 0;  // on every cable
  std::set<DeviceId> silent;
  std::set<CableId> unrouted;
  std::set<DeviceId> busy;  // hosts that drop what they receive, and say so
  std::function<bool(const std::vector<PortId>& arrivals)> is_black_holed = [](const auto& /*arrivals*/) {
    return false;
  };
  bool rails_are_separate = false;
  bool keeps_counters = false;  // of bytes sent, and of each lost packet as an error

  RunResult diagnose();
  std::uint64_t most_packets_from_a_port() const;

 private:
  bool listen(const std::vector<PortId>& ports) override;
  bool trace(const std::vector<Flow>& flows) override;
  bool have_moved(const std::vector<FlowId>& /*flows*/) override { return false; }  // its routes never do
  bool send(std::uint32_t round, const std::map<FlowId, PacketCount>& packets,
            std::uint32_t packets_per_second) override;

  bool read_counters(Look look) override;
  std::vector<PortId> route(PortId from, PortId to);
  double survival(FlowId flow, std::span<const PortId> arrivals, bool large,
                  std::optional<std::uint32_t> round = {}) const;
  bool survives(FlowId flow, std::span<const PortId> arrivals);
  void record(Record evidence);
  PortName name(PortId id) const;

  RunPlan plan_;
  ClusterFacts facts_;
  std::mt19937 random_;
  std::optional<Topology> topology_;
  std::vector<std::vector<PortId>> routes_;  // by FlowId; empty where there is none
  std::map<PortId, std::uint64_t> sent_from_;
  std::map<PortId, std::map<LinkCounter, Sampled>> counters_;
};

}  // namespace starctl
