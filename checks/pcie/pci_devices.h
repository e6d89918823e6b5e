#pragma once

#include "checks/baseline.h"

namespace starctl::checks {

// The GPUs and RDMA adapters. Empty, after reporting an error or a skip, if there are none or the host is a virtual
// machine, whose hypervisor controls these settings.
std::vector<const PciDevice*> bare_metal_devices(const Host& host);

// Reports a skip and returns true on a Grace processor, whose manual requires different ACS and SMMU settings.
bool skip_if_grace(const Host& host);

// Null where lspci did not show the device.
const PciSettings* settings_of(const Host& host, const PciDevice& device);

// Calls `judge` for each of `bare_metal_devices` whose settings are known.
Judgement<Cluster> each_configured_device(void (*judge)(const Host&, const PciDevice&, const PciSettings&));

}  // namespace starctl::checks
