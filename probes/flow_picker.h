#pragma once

#include <functional>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "diagnose/assessment.h"
#include "probes/prober.h"

namespace starctl {

// Chooses host ports to send between, so that a flow stands a good chance of crossing a given cable. Which cable
// it really takes is up to the switches' hashes, and is learnt by tracing.
class FlowPicker {
 public:
  FlowPicker(const SweepScope& sweep_scope, const std::vector<PortId>& ports, const Screening& screening,
             std::mt19937& random);

  // Empty where no two working ports can send across it.
  std::optional<Prober::Flow> across(PortId arrival);

  // Returns N, where one in N flows between these two ports is expected to cross that cable.
  std::size_t odds_against(const Prober::Flow& flow, PortId arrival) const;

  // Flows chosen so far that must cross a host's cable towards `arrival`.
  std::size_t chosen_across(PortId arrival) const;

 private:
  // The ports that may send to each other: a whole plane, or one rail of it.
  struct Group {
    std::vector<PortId> ports;
    std::vector<DeviceId> leaves;
    std::map<DeviceId, std::vector<PortId>> under;
  };

  std::optional<Prober::Flow> for_host_port(PortId port, bool sends);
  std::optional<Prober::Flow> for_uplink(PortId arrival);
  std::optional<PortId> least_used(const std::vector<PortId>& among, bool sends,
                                   const std::function<int(PortId)>& penalty);

  const SweepScope& sweep_scope_;
  const Screening& screening_;
  std::mt19937& random_;
  std::map<PlaneId, Group> planes_;
  std::map<PlaneId, std::map<std::string, Group>> rails_;
  std::map<PortId, std::size_t> chosen_;  // by the port where a flow's first or last cable arrives
};

}  // namespace starctl
