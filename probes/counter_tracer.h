#pragma once

#include "probes/marking.h"
#include "probes/prober.h"

namespace starctl {

// The longest time by which the counters of any of these switches lag behind their ASIC.
Millis counter_lag(const SweepEvidence& sweep, const std::vector<DeviceId>& switches);

// Finds paths by sending marked bursts (marking.h) and reading the switches' counters before and after.
class CounterTracer {
 public:
  using Found = std::map<FlowId, std::vector<std::optional<PortId>>>;

  CounterTracer(const Inventory& inventory, const ClusterFacts& facts, Prober& prober)
      : inventory_(inventory), facts_(facts), prober_(prober) {}

  // Returns the port taken at each hop, for the flows that could be followed. Returns nothing if interrupted.
  std::optional<Found> follow(std::vector<MarkedFlow> flows);

  // Call this after routes have changed. Earlier failures may then be due to moving flows, and not to a busy fabric.
  void forget_failures() { size_ = failures_ = 0; }

 private:
  std::vector<DeviceId> switches_on(const std::vector<MarkedFlow>& flows) const;
  std::optional<Found> follow_once(const std::vector<MarkedFlow>& flows, const std::map<FlowId, PacketCount>& planned,
                                   const std::vector<DeviceId>& switches, MarkSizes sizes);

  const Inventory& inventory_;
  const ClusterFacts& facts_;
  Prober& prober_;
  bool has_seen_copies_ = false;  // some packets arrived twice
  std::size_t size_ = 0;          // index of the burst size, which grows when bursts fail to stand out
  std::size_t failures_ = 0;      // consecutive failures; after a few, the fabric is considered too busy
};

}  // namespace starctl
