#include <algorithm>

#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_module(const Host& host, const std::string& port, const OpticalModule& module) {
  const auto& limits = host.profile.nic;
  const auto& light = module.received_dbm;
  const double weakest = light.empty() ? 0 : *std::min_element(light.begin(), light.end());
  const std::string received = light.empty() ? "" : fmt::format("receives {} dBm", decimal(weakest, 2));
  const double floor = module.low_alarm_dbm.value_or(-30);
  const double least = floor + static_cast<double>(limits.optics_margin_db.value_or(0));
  // Flags latch, and a lane that a split cable leaves unused is dark by design: a link that is up outranks both.
  const bool link_is_up = !host.cluster.context.pasted;
  if (!module.alarms.empty() || (!light.empty() && weakest < floor)) {
    const std::string observed =
        join(module.alarms, ", ") + (module.alarms.empty() || received.empty() ? "" : "; ") + received;
    const bool may_be_harmless = link_is_up && (weakest >= floor || weakest <= -30);
    return may_be_harmless ? host.on(port).warn("no alarm", observed) : on_link(host, port).fail("no alarm", observed);
  }
  if (module.temperature && limits.max_optics_temperature && *module.temperature > *limits.max_optics_temperature)
    return host.on(port).mistuned("at most " + to_string(*limits.max_optics_temperature),
                                  to_string(*module.temperature));
  if (!light.empty() && weakest < least)
    return host.on(port).warn(fmt::format("at least {} dBm", decimal(least, 2)), received);
  if (!module.warnings.empty()) return host.on(port).warn("no warning", join(module.warnings, ", "));
  if (light.empty()) return host.on(port).skip("the module measures no light");
  host.on(port).pass("light to spare, and no alarm");
}

void judge_nic_optics(const Host& host) {
  const auto& optics = host.facts.optics;
  const auto nics =
      host.cluster.context.pasted ? std::vector<Nic>(optics ? 1 : 0) : nics_in_use(host, LinkLayer::ethernet);
  for (const Nic& nic : nics) {
    const auto* module = answer_for(host, nic, optics);
    if (module != nullptr && *module) judge_module(host, nic.interface, **module);
    if (module != nullptr && !*module) host.on(nic.interface).skip("the port has no module to read");
  }
}

}  // namespace

Check nic_optics() {
  return {
      {.id = "nic.optics",
       .summary = "every optical module in use has light to spare, raises no alarm and is cool enough",
       .reads = "`ethtool -m`, as root. InfiniBand ports do not answer it.",
       .why = "A dirty connector first takes the margin, then bits, then the link.",
       .remedy =
           "Clean both ends of the fibre and reseat the module; replace the module if it is hot or its laser is weak.",
       .costly = Costly::optics,
       .blames = Blames::nic},
      each_host(judge_nic_optics)};
}

}  // namespace starctl::checks
