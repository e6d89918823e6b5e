#include "checks/switch/part_results.h"

namespace starctl::checks {

Check switch_power() {
  return {{.id = "switch.power",
           .weight = Weight::tuning,
           .summary = "every power supply of the switch is present and works",
           .reads = "SONiC's PSU_INFO, NVUE's `platform environment psu`, or EOS's `show system environment power`.",
           .why = "A switch works with a dead supply, until the other power feed fails and takes all its links down.",
           .remedy = "Check the supply's cord and power feed. Replace the supply if both are good.",
           .is_of_whole_switch = true},
          each_switch_part(&SwitchHardware::supplies, "power supply", "power supplies")};
}

}  // namespace starctl::checks
