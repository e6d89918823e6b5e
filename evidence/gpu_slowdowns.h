#pragma once

namespace starctl {

// Why a GPU has lowered its clocks.
struct Slowdowns {
  bool hardware = false;  // because of heat, the power brake or an unreported cause
  bool hardware_thermal = false;
  bool power_brake = false;
  bool software_thermal = false;
};

}  // namespace starctl
