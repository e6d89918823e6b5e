#pragma once

#include "checks/baseline.h"

namespace starctl::checks {

// The GPUs and RDMA adapters. None, after an error or a skip, where there are none or the host is a guest, whose
// hypervisor owns these settings.
std::vector<const PciDevice*> bare_metal_devices(const Host& host);

// Grace's own manual sets ACS and the SMMU, and differently from every other processor's. True after a skip.
bool skips_grace(const Host& host);

// Null where lspci did not show the device.
const PciSettings* settings_of(const Host& host, const PciDevice& device);

// Calls `judge` for each of `bare_metal_devices` whose settings are known.
Judgement<Cluster> each_configured_device(void (*judge)(const Host&, const PciDevice&, const PciSettings&));

}  // namespace starctl::checks
