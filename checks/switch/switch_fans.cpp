#include "checks/switch/part_results.h"

namespace starctl::checks {

Check switch_fans() {
  return {{.id = "switch.fans",
           .weight = Weight::tuning,
           .summary = "every fan of the switch is present and works",
           .reads = "SONiC's FAN_INFO, NVUE's `platform environment fan`, or EOS's `show system environment cooling`.",
           .why = "With a dead or missing fan, a switch passes short tests, but its optics overheat under load.",
           .remedy = "Reseat or replace the fan.",
           .is_of_whole_switch = true},
          each_switch_part(&SwitchHardware::fans, "fan", "fans")};
}

}  // namespace starctl::checks
