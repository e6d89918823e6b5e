#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_module(const Host& host, const std::string& port, const OpticalModule& module) {
  const auto& limits = host.profile.nic;
  const auto& rx_power = module.received_dbm;
  const double weakest = rx_power.empty() ? 0 : *std::ranges::min_element(rx_power);
  const std::string received = rx_power.empty() ? "" : fmt::format("Rx power {} dBm", decimal(weakest, 2));
  const double floor = module.low_alarm_dbm.value_or(-30);  // dBm; at or below -30, a lane has no signal
  const double least = floor + limits.optics_margin_db.value_or(Decibels{}).value;
  // Alarm flags latch, and a breakout cable's unused lanes have no power. Both only warn if the link is up.
  const bool link_is_up = !host.is_pasted();
  if (!module.alarms.empty() || (!rx_power.empty() && weakest < floor)) {
    const std::string observed =
        join(module.alarms, ", ") + (module.alarms.empty() || received.empty() ? "" : "; ") + received;
    const bool may_be_harmless = link_is_up && (weakest >= floor || weakest <= -30);
    return may_be_harmless ? host.on(port).warn("no alarm", observed) : on_link(host, port).fail("no alarm", observed);
  }
  if (module.temperature && limits.max_optics_temperature && *module.temperature > *limits.max_optics_temperature)
    return host.on(port).mistuned("at most " + to_string(*limits.max_optics_temperature),
                                  to_string(*module.temperature));
  if (!rx_power.empty() && weakest < least)
    return host.on(port).warn(fmt::format("at least {} dBm", decimal(least, 2)), received);
  if (!module.warnings.empty()) return host.on(port).warn("no warning", join(module.warnings, ", "));
  if (rx_power.empty()) return host.on(port).skip("the transceiver does not report Rx power");
  host.on(port).pass("enough Rx power, and no alarm");
}

void judge_nic_optics(const Host& host) {
  const auto& optics = host.facts.optics;
  const auto nics = host.is_pasted() ? std::vector<Nic>(optics ? 1 : 0) : nics_in_use(host, LinkLayer::ethernet);
  for (const Nic& nic : nics) {
    const auto* module = answer_for(host, nic, optics);
    if (module != nullptr && *module) judge_module(host, nic.interface, **module);
    if (module != nullptr && !*module) host.on(nic.interface).skip("the port has no readable transceiver");
  }
}

}  // namespace

Check nic_optics() {
  return {{.id = "nic.optics",
           .summary = "every transceiver in use has enough Rx power, no alarm, and a temperature within the limit",
           .reads = "`ethtool -m`, as root; or mlxlink or mstlink, if ethtool cannot decode the module. InfiniBand "
                    "ports are left to link.optics.",
           .why = "A dirty connector first reduces Rx power, then causes bit errors, and finally drops the link.",
           .remedy = "Clean both fibre ends and reseat the transceiver. Replace it if it is hot or its laser is weak.",
           .collector = OptionalCollector::optics,
           .blames = Blames::nic},
          each_host(judge_nic_optics)};
}

}  // namespace starctl::checks
