#pragma once

#include <functional>

#include "tests/support/judged_fleet.h"

namespace starctl {

// What one check must say of h1 once the fleet has been changed so.
struct HostCase {
  std::string check;
  Status status;
  std::string observed;  // a part of "COMPONENT: OBSERVED"
  std::function<void(TestFleet&, TestHost&)> change;
};

std::vector<HostCase> server_cases();   // processors, PCIe, GPUs and NVLink
std::vector<HostCase> network_cases();  // adapters, routing and ports
std::vector<HostCase> system_cases();   // the kernel, containers and the BMC

#define AFTER(...) []([[maybe_unused]] TestFleet& fleet, [[maybe_unused]] TestHost& host) { __VA_ARGS__; }

}  // namespace starctl
