#pragma once

#include "devices/host/capture_plan.h"
#include "evidence/network_facts.h"

// Optics, QoS and congestion control, on hosts with RDMA adapters.
namespace starctl {

void add_nic_setting_items(const CapturePlan& plan, std::vector<CaptureItem>& items);
void read_nic_settings(const std::vector<Captured>& items, DeviceFacts& facts);

// These parse one interface's output of `ethtool -m`, `dcb pfc show` and `dcb app show`.
Result<std::optional<OpticalModule>> read_optical_module(const CapturedFile& answer);
Result<Priorities> read_pfc_priorities(const CapturedFile& answer);
Result<DscpMap> read_dscp_map(const CapturedFile& answer);

}  // namespace starctl
