#pragma once

#include "probes/probe_endpoints.h"

namespace starctl {

// One burst and its result.
struct ExchangedBurst {
  Prober::Flow flow;
  Burst burst;
  CountRecord count{};
  bool is_counted = false;  // false if the receiver did not report, which is not packet loss
};

// Makes all hosts send their bursts at once, and then asks the receivers what arrived.
class BurstExchange {
 public:
  BurstExchange(Fleet& fleet, const Inventory& inventory, const ProbeEndpoints& endpoints)
      : fleet_(fleet), inventory_(inventory), endpoints_(endpoints) {}

  // Returns nothing if interrupted. `timeout` is the longest wait between two late packets.
  std::optional<std::vector<ExchangedBurst>> run(std::vector<ExchangedBurst> bursts, std::uint32_t packets_per_second,
                                                 Millis timeout, const std::string& what);

 private:
  void ask_senders(std::uint32_t packets_per_second);
  bool ask_receivers(const std::set<DeviceId>& hosts);  // false if interrupted
  std::set<DeviceId> receivers_still_short() const;
  // Returns null unless `host` owns that end of the burst, so that a host cannot report for another.
  ExchangedBurst* burst_of(BurstId id, DeviceId host, PortId Prober::Flow::*end);

  Fleet& fleet_;
  const Inventory& inventory_;
  const ProbeEndpoints& endpoints_;
  std::vector<ExchangedBurst> bursts_;  // in progress, with ids from `first_` up
  std::size_t first_ = 0;
  std::map<PortId, PacketCount> drops_;  // by receiving port: packets that its socket dropped
  std::uint64_t received_ = 0;
  bool are_late_ = false;  // packets that arrive from now on count as late
};

}  // namespace starctl
