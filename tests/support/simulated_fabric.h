#pragma once

#include <functional>
#include <random>

#include "inventory/topology.h"
#include "playbooks/run_plan.h"
#include "probes/prober.h"

namespace starctl {

// Stand-in for the network, for fabrics larger and faults rarer than a lab can offer quickly. Flows are hashed over
// shortest paths, and packets are dropped by lot. Its switches are like SONiC's: a trace names the switch but not the
// port, and they have counters and routing tables but cannot tell a flow's next hop. The sweep and the judges above it
// are the real ones.
class SimulatedFabric : private Prober {
 public:
  SimulatedFabric(Inventory inventory, std::uint32_t seed);

  struct Loss {
    double rate = 0;
    bool only_large = false;
    std::optional<std::uint32_t> only_in_round{};
    double share_of_flows = 1;
    bool is_congestion = false;  // the sender's queue counts it
    bool is_unsent = false;      // the sender counts nothing, as with a wrong route
  };

  const Inventory& inventory() const { return plan_.inventory; }
  PortId port(const std::string& target) const;
  DeviceId device(const std::string& name) const { return *inventory().find_device(name); }
  void lose_both_ways(CableId cable, Loss loss);
  void lose_on_arrival_at(DeviceId device, Loss loss);

  std::map<PortId, Loss> losses;  // by the port where packets arrive
  std::set<PortId> duplicating;   // likewise
  bool reorders_everywhere = false;
  std::map<PortId, Micros> delays;
  bool delays_end_at_first_round = false;
  double background = 0;  // on every cable
  std::set<DeviceId> silent;
  std::set<CableId> unrouted;
  std::set<DeviceId> busy;                               // hosts that drop what they receive, and say so
  std::set<std::pair<DeviceId, PortId>> missing_routes;  // of a switch, to a host's port
  std::function<bool(const std::vector<PortId>& arrivals)> is_black_holed = [](const auto& /*arrivals*/) {
    return false;
  };
  bool swallows_only_large = false;  // of those flows
  std::set<std::uint32_t> rehashes;  // just before these rounds
  bool rails_are_separate = false;
  bool hosts_are_bonded = false;
  bool reads_switches = true;
  bool counts_errors = false;  // one for each packet that a cable loses
  bool carries_jobs = false;   // whose packets drown the probes in every counter
  bool jobs_start_with_first_round = false;

  RunResult diagnose();
  std::uint64_t most_packets_from_a_port() const;
  std::uint64_t surveyed_flows() const { return facts_.sweep.summary->survey_flows; }

 private:
  // The ports where a flow arrives, as far as it gets.
  struct Way {
    std::vector<PortId> arrivals;
    bool arrives = false;
    double lot = 0;  // from 0 to 1, and the same whenever that flow is sent
    bool loses_large = false;
  };

  bool listen(const std::vector<PortId>& ports) override;
  bool trace(const std::vector<Flow>& flows) override;
  bool send(std::uint32_t round, const std::map<FlowId, PacketCount>& packets,
            std::uint32_t packets_per_second) override;
  bool read_counters(ReadKind read_kind) override;
  bool read_traffic(const std::vector<DeviceId>& switches) override;
  bool read_route_tables(const std::vector<DeviceId>& devices) override;
  bool pause(Millis /*time*/) override { return true; }
  void record(Record evidence) override;
  std::optional<std::map<FlowId, Hops>> trace_again(const std::vector<FlowId>& flows) override;
  std::optional<std::vector<Failure>> survey(const std::vector<Flow>& flows) override;
  std::optional<std::map<FlowId, Mark>> mark(const std::map<FlowId, PacketCount>& packets) override;
  std::optional<std::vector<std::optional<PortId>>> look_up(const std::vector<Lookup>& lookups) override {
    return std::vector<std::optional<PortId>>(lookups.size());
  }

  Flow with_source_port(Flow flow);
  Way way_of(const Flow& flow) const;
  Hops hops_on(const Flow& flow, const Way& way);
  double survival(const Way& way, PortId arrival, bool large, std::optional<std::uint32_t> round) const;
  bool survives(const Way& way, std::size_t cables, bool large = false);
  // Returns how many arrive.
  PacketCount carry(const Way& way, PacketCount packets, bool large, std::optional<std::uint32_t> round);
  PacketCount copies_of(const Way& way, PacketCount arrived) const;
  PortName name(PortId id) const;
  IpAddress address_of(PortId host_port) const;

  RunPlan plan_;
  ClusterFacts facts_;
  std::mt19937 random_;
  std::uint64_t hash_seed_;
  UdpPort last_source_port_ = 0;
  std::uint32_t rounds_sent_ = 0;
  Micros clock_{};
  std::optional<Topology> topology_;
  std::vector<Flow> flows_;  // by FlowId
  std::map<PortId, std::uint64_t> sent_from_;
  std::map<PortId, std::map<LinkCounter, std::uint64_t>> counters_;
};

}  // namespace starctl
