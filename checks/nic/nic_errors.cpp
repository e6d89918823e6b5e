#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

std::vector<std::string> rising_too_fast(const std::map<std::string, Counter>& counters,
                                         const std::vector<CounterLimit>& limits, Micros interval) {
  const double hours = static_cast<double>(interval.count()) / 3600e6;
  std::vector<std::string> rising;
  for (const auto& [name, per_hour] : limits) {
    const auto found = counters.find(name);
    // One event in a short sample does not establish a rate, so one extra event is allowed.
    if (found == counters.end() || static_cast<double>(found->second.rise) <= (per_hour > 0 ? per_hour * hours + 1 : 0))
      continue;
    rising.push_back(fmt::format("{} rose by {} in {}", name, found->second.rise,
                                 to_string(std::chrono::duration_cast<Millis>(interval))));
  }
  return rising;
}

// InfiniBand error counters have few bits, and stop at their maximum value.
std::vector<std::string> saturated_counters(const std::map<std::string, Counter>& counters) {
  const std::map<std::string_view, std::uint64_t> maximum = {
      {"symbol_error", 65535},      {"port_rcv_errors", 65535},          {"link_downed", 255},
      {"link_error_recovery", 255}, {"local_link_integrity_errors", 15}, {"excessive_buffer_overrun_errors", 15}};
  std::vector<std::string> stuck;
  for (const auto& [name, counter] : counters) {
    if (maximum.contains(name) && maximum.at(name) == counter.total)
      stuck.push_back(fmt::format("{} is stuck at {}", name, counter.total));
  }
  return stuck;
}

bool has_a_limited_counter(const std::map<std::string, Counter>& counters, const Profile& profile) {
  const auto exists = [&](const CounterLimit& limit) { return counters.contains(limit.counter); };
  const auto& fatal = profile.nic.fatal_counters;
  const auto& degraded = profile.nic.degraded_counters;
  return (fatal.empty() && degraded.empty()) || std::ranges::any_of(fatal, exists) ||
         std::ranges::any_of(degraded, exists);
}

void judge_totals(const Host& host, const std::map<std::string, Counter>& counters) {
  const Patterns errors = {"rx_crc_errors*",     "rx_symbol_err_phy", "rx_discards_phy", "tx_errors_phy",
                           "module_bad_shorted", "module_high_temp",  "tx_timeout",      "*_allowance_exceeded",
                           "reset_fail",         "rx_errors",         "tx_errors"};
  std::vector<std::string> counted_errors;
  for (const auto& [name, counter] : counters) {
    if (counter.total > 0 && matches_any(name, errors))
      counted_errors.push_back(fmt::format("{} {}", name, counter.total));
  }
  if (counted_errors.empty()) return host.on().pass("no error was counted");
  host.on().warn("no errors", join(counted_errors, ", ") + ", since the driver loaded",
                 "Read the counters again, to see whether they still rise.");
}

void judge_nic_errors(const Host& host) {
  for (const auto& [port, counters] : counters_in_use(host)) {
    const auto interval = host.facts.counters->interval;
    if (!interval) return judge_totals(host, *counters);
    const auto fatal = rising_too_fast(*counters, host.profile.nic.fatal_counters, *interval);
    const auto degraded = rising_too_fast(*counters, host.profile.nic.degraded_counters, *interval);
    if (!has_a_limited_counter(*counters, host.profile)) {
      host.on(port).error({"the port has none of the profile's counters", "Correct their names in the profile."});
    } else if (!fatal.empty()) {
      on_link(host, port).fail("no increase", join(fatal, ", "));
    } else if (const auto stuck = saturated_counters(*counters); !stuck.empty()) {
      host.on(port).warn("no saturated counter", join(stuck, ", "), "Clear them with `perfquery -R`, and run again.");
    } else {
      host.on(port).advise(degraded.empty(), "no increase", degraded.empty() ? "no increase" : join(degraded, ", "));
    }
  }
}

}  // namespace

Check nic_errors() {
  return {{.id = "nic.errors",
           .summary = "no error counter of a port in use rises faster than the profile allows",
           .reads = "The counters that the profile names, under /sys/class/infiniband and /sys/class/net, read twice.",
           .why = "Totals can include errors from old cabling work. Only an increase shows a current fault.",
           .remedy = "Clean and reseat both ends of the cable, then replace it. For timeouts and discards, check the "
                     "rest of the path.",
           .collector = OptionalCollector::counters,
           .blames = Blames::nic},
          each_host(judge_nic_errors)};
}

}  // namespace starctl::checks
