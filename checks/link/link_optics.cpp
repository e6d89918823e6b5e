#include <algorithm>

#include "checks/link/links.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

Opinion optics_of_port(const LinkPort& port, const LinkLimits& limits) {
  constexpr double kLeastMargin = 1;
  if (!port.optics && port.optics_gap) return untold(*port.optics_gap);
  if (!port.optics || port.optics->received_dbm.empty()) return moot("it is copper, or its light cannot be read");
  const OpticalModule& module = *port.optics;
  const Celsius hottest =
      std::min(limits.max_module_temperature, module.high_alarm_temperature.value_or(limits.max_module_temperature));
  if (module.temperature > hottest)
    return bad("at most " + to_string(hottest), "the module is at " + to_string(module.temperature.value_or(Celsius{})),
               "Check the airflow, then replace the module.");
  Opinion opinion = module.low_alarm_dbm ? fine("light and temperature are within the module's limits")
                                         : fine("it has light, and gives no limits for it");
  for (std::size_t lane = 0; lane < module.received_dbm.size(); ++lane) {
    const double dbm = module.received_dbm[lane];
    const double least = module.low_alarm_dbm.value_or(kDark);
    const std::string observed = fmt::format("lane {} receives {} dBm", lane + 1, decimal(dbm, 2));
    // On a port that is up, a dark lane is another port's, or one that the module does not have.
    if (dbm <= kDark && port.state != LinkState::no_link) {
      if (!shares_its_module(port) && lane < module.sent_dbm.size() && module.sent_dbm[lane] > kDark)
        opinion = doubtful("light on each lane that sends", observed);
      continue;
    }
    if (dbm <= least && shares_its_module(port)) {
      opinion =
          doubtful(fmt::format("more than {} dBm", decimal(least, 2)), observed + "; it may be another port's lane");
      continue;
    }
    if (dbm <= least) return bad(fmt::format("more than {} dBm", decimal(least, 2)), observed);
    if (module.high_alarm_dbm && dbm > module.high_alarm_dbm)
      return bad(fmt::format("at most {} dBm", decimal(*module.high_alarm_dbm, 2)), observed,
                 "Check the module at the other end.");
    if (dbm < least + kLeastMargin) opinion = doubtful(fmt::format("1 dB above {} dBm", decimal(least, 2)), observed);
  }
  if (std::all_of(module.received_dbm.begin(), module.received_dbm.end(), [](double dbm) { return dbm <= kDark; }))
    return doubtful("light", "it reads no light on any lane");
  return opinion;
}

}  // namespace

Check link_optics() {
  return {{.id = "link.optics",
           .summary = "each lane's light, and the module's temperature, are within limits",
           .reads = "The switch's driver; mlxlink or `ethtool -m` on hosts. The limits are the module's own.",
           .why = "One weak lane is enough to make a link err.",
           .remedy = "Clean the fibre at both ends, then replace it."},
          each_port(optics_of_port)};
}

}  // namespace starctl::checks
