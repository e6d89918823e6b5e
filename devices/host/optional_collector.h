#pragma once

#include <cstdint>

namespace starctl {

// Evidence that is slow to collect, or not safe beside a job. It is collected only if a check of the playbook reads it.
enum class OptionalCollector : std::uint8_t {
  nothing,
  pci_settings,
  dcgm,
  peer_access,
  counters,
  optics,
  qos,
  bmc,
  prbs
};

}  // namespace starctl
