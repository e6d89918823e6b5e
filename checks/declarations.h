#pragma once

#include "checks/check.h"

// Each is defined in a file of its own, and listed in catalogue.cpp.
namespace starctl::checks {

Check plan_ports();
Check plan_addresses();
Check plan_cabled();
Check host_reachable();
Check switch_reachable();
Check host_profile();
Check numa_nodes();
Check numa_memory();
Check pcie_link();
Check kernel_version();
Check kernel_log();
Check limits_memlock();
Check port_state();
Check port_speed();
Check port_mtu();
Check fabric_coverage();
Check fabric_path();
Check fabric_loss();
Check fabric_background();
Check fabric_rails();
Check run_complete();

}  // namespace starctl::checks
