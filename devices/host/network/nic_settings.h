#pragma once

#include "devices/host/capture_plan.h"

// Optics, QoS and congestion control, on hosts with RDMA adapters.
namespace starctl {

void add_nic_setting_items(const CapturePlan& plan, std::vector<CaptureItem>& items);
void read_nic_settings(const std::vector<Captured>& items, DeviceFacts& facts);

// These parse one interface's output of `ethtool -m`, `dcb pfc show` and `dcb app show`.
Result<std::optional<OpticalModule>> module_in(const CapturedFile& answer);
Result<Priorities> pfc_in(const CapturedFile& answer);
Result<DscpMap> dscp_map_in(const CapturedFile& answer);

}  // namespace starctl
