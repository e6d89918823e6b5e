#pragma once

#include <cstdint>

namespace starctl {

// Evidence that is slow to get, or not safe beside a job. It is fetched only for a playbook with a check that reads it.
enum class Costly : std::uint8_t { nothing, pci_settings, dcgm, peer_access, counters, optics, qos, bmc, prbs };

}  // namespace starctl
