#pragma once

#include <map>
#include <optional>
#include <vector>

#include "evidence/device_facts.h"
#include "evidence/load_facts.h"
#include "evidence/prbs_facts.h"
#include "evidence/record.h"
#include "evidence/run_result.h"
#include "evidence/subnet_facts.h"
#include "inventory/cabling/survey.h"

namespace starctl {

struct TracedFlow {
  PortId from{};
  PortId to{};
  Traced trace;
  ProbeCarrier carrier = ProbeCarrier::udp;
  std::vector<PortId> forwarded{};
  std::uint32_t round = 0;  // the first that had not been sent when it was traced
};

struct SweepEvidence {
  std::map<PortId, std::string> ports;  // host ports that were set up for probes: empty, or why that failed
  std::map<FlowId, TracedFlow> flows;
  std::vector<CountRecord> counts;
  std::map<PortId, Trouble> without_verbs;
};

// A run's records, digested. Live and in a replay it is built the same way: one record at a time.
struct ClusterFacts {
  std::vector<DeviceFacts> devices;  // by DeviceId
  SweepEvidence sweep{};
  std::map<std::string, StageEnd> stages{};  // every stage of the playbook, and how far it got
  std::optional<Error> storage_failure{};
  std::map<Look, std::vector<ScannedSubnet>> subnets{};
  NodeNames node_names{};
  PrbsEvidence prbs{};
  std::optional<Interference> interference{};
  LoadEvidence load{};
  JobEvidence job{};
  std::string recorded_probes{};
  std::vector<PortId> out_of_service{};

  const DeviceFacts& operator[](DeviceId id) const { return devices[index_of(id)]; }
};

}  // namespace starctl
