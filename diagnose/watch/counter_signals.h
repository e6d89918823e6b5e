#pragma once

#include "diagnose/watch/watch_state.h"
#include "evidence/fabric_view.h"
#include "evidence/load_facts.h"

namespace starctl {

struct CounterReadings {
  std::vector<Signal> signals{};
  std::vector<Gauge> gauges{};
};

// Turns successive samples of counters into signals. A counter that was not read produces no signal.
class CounterSignals {
 public:
  explicit CounterSignals(const Inventory& inventory) : inventory_(inventory) {}

  // Cables in `isolated` are meant to be down, and raise no `down` alert.
  void add_ports(const FabricView& view, const Scope& scope, const std::set<CableId>& isolated,
                 CounterReadings& readings);
  void add_port(PortId id, const LinkPort& port, CounterReadings& readings);
  void add_rdma(DeviceId host, std::map<std::string, NamedCounters> counters, CounterReadings& readings);
  void add_gpus(DeviceId host, const SoakFacts& sample, CounterReadings& readings);

 private:
  const Inventory& inventory_;
  std::map<PortId, double> usual_ber_;
  std::map<DeviceId, std::map<std::string, NamedCounters>> earlier_;
  std::map<DeviceId, std::set<std::string>> gpus_seen_;
};

}  // namespace starctl
