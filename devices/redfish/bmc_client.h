#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "evidence/record.h"
#include "inventory/inventory.h"

namespace starctl {

struct BmcAccess {
  std::string user{};  // for hosts whose entry names none
  std::optional<std::string> password{};
  std::string proxy{};
};

// Walks the host's Redfish service. A refused login is tried once, since a BMC locks the account after a few.
BmcCapture read_bmc(const Device& host, const BmcAccess& access, Millis timeout, const std::atomic<bool>& stop);

}  // namespace starctl
