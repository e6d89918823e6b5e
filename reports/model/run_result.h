#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/finding.h"
#include "checks/link/link_report.h"
#include "diagnose/affected_flows.h"
#include "diagnose/verdict.h"
#include "evidence/flow_name.h"
#include "evidence/stage_end.h"
#include "inventory/cabling/cabling_diff.h"
#include "reports/model/measurements.h"

namespace starctl {

struct StageResult {
  std::string name;
  StageEnd end = StageEnd::not_started;
  std::vector<std::string> checks{};
  std::vector<DeviceId> hosts{};  // the hosts that it ran on
  bool tests_uplinks = false;
};

// A host that later stages left out, or a device that no stage tested.
struct Exclusion {
  std::string device;
  std::string reason;
};

struct LinkResults {
  std::vector<LinkRow> rows{};
  std::vector<GradedCable> grades{};
  std::vector<BitErrorRate> bit_errors{};
  bool is_dry_run = false;  // `grades` then contains only the planned tests
};

struct SweepResults {
  std::vector<AffectedFlows> affected_flows{};
  std::vector<FlowName> flows_probed_again{};
  std::vector<PacketTally> probes{};  // by CableId, without the flows that cross a fault elsewhere
};

// Everything that a report shows of one run.
struct RunResult {
  std::string cluster;
  std::string dir{};
  Overall overall = Overall::incomplete;
  std::vector<StageResult> stages{};
  std::vector<Finding> findings{};
  std::vector<Exclusion> left_out{};
  std::vector<Exclusion> untested{};
  std::optional<Verdict> verdict{};
  std::optional<CablingDiff> cabling{};
  LinkResults links{};
  SweepResults sweep{};
  Measurements measurements{};
};

}  // namespace starctl
