#include <algorithm>

#include "checks/link/links.h"

namespace starctl::checks {
namespace {

PortResult optics_of_port(const LinkPort& port, const LinkLimits& limits) {
  constexpr double kLeastMargin = 1;  // dB above the module's low alarm
  if (!port.optics && port.optics_gap) return undetermined(*port.optics_gap);
  if (!port.optics || port.optics->received_dbm.empty())
    return skipped("it is copper, or its optical power cannot be read");
  const OpticalModule& module = *port.optics;
  const Celsius max_temperature =
      std::min(limits.max_module_temperature, module.high_alarm_temperature.value_or(limits.max_module_temperature));
  if (module.temperature > max_temperature)
    return failed("at most " + to_string(max_temperature),
                  "the module is at " + to_string(module.temperature.value_or(Celsius{})),
                  "Check the airflow, then replace the module.");
  PortResult result = module.low_alarm_dbm ? passed("Rx power and temperature are within the module's limits")
                                           : passed("the module reports Rx power, but no limits for it");
  for (std::size_t lane = 0; lane < module.received_dbm.size(); ++lane) {
    const double dbm = module.received_dbm[lane];
    const double least = module.low_alarm_dbm.value_or(kDark);
    const std::string observed = fmt::format("lane {} receives {} dBm", lane + 1, decimal(dbm, 2));
    // On a port that is up, a dark lane belongs to another port or does not exist in this module.
    if (dbm <= kDark && port.state != LinkState::no_link) {
      if (!shares_its_module(port) && lane < module.sent_dbm.size() && module.sent_dbm[lane] > kDark)
        result = warned("Rx power on every lane that transmits", observed);
      continue;
    }
    if (dbm <= least && shares_its_module(port)) {
      result = warned(fmt::format("more than {} dBm", decimal(least, 2)), observed + "; it may be another port's lane");
      continue;
    }
    if (dbm <= least) return failed(fmt::format("more than {} dBm", decimal(least, 2)), observed);
    if (module.high_alarm_dbm && dbm > module.high_alarm_dbm)
      return failed(fmt::format("at most {} dBm", decimal(*module.high_alarm_dbm, 2)), observed,
                    "Check the module at the other end.");
    if (dbm < least + kLeastMargin) result = warned(fmt::format("1 dB above {} dBm", decimal(least, 2)), observed);
  }
  if (std::ranges::all_of(module.received_dbm, [](double dbm) { return dbm <= kDark; }))
    return warned("Rx power", "it reports no Rx power on any lane");
  return result;
}

}  // namespace

Check link_optics() {
  return {{.id = "link.optics",
           .summary = "the Rx power of each lane and the temperature of each transceiver are within limits",
           .reads = "Each module's readings and alarm limits, from the switch's driver, mlxlink or `ethtool -m`.",
           .why = "One lane with low Rx power is enough to cause errors on the link.",
           .remedy = "Clean the fibre at both ends. If the Rx power stays low, replace the fibre."},
          each_port(optics_of_port)};
}

}  // namespace starctl::checks
