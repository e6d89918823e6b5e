#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

std::vector<std::string> rising_too_fast(const std::map<std::string, Counter>& counters,
                                         const std::vector<CounterLimit>& limits, Micros interval) {
  const double hours = static_cast<double>(interval.count()) / 3600e6;
  std::vector<std::string> rising;
  for (const auto& [name, per_hour] : limits) {
    const auto found = counters.find(name);
    // One event in a second's sample says nothing of a rate.
    if (found == counters.end() || static_cast<double>(found->second.rise) <= (per_hour > 0 ? per_hour * hours + 1 : 0))
      continue;
    rising.push_back(fmt::format("{} rose by {} in {}", name, found->second.rise,
                                 to_string(std::chrono::duration_cast<Millis>(interval))));
  }
  return rising;
}

// InfiniBand's error counters are narrow, and stop at their greatest value.
std::vector<std::string> stuck_counters(const std::map<std::string, Counter>& counters) {
  const std::map<std::string_view, std::uint64_t> greatest = {
      {"symbol_error", 65535},      {"port_rcv_errors", 65535},          {"link_downed", 255},
      {"link_error_recovery", 255}, {"local_link_integrity_errors", 15}, {"excessive_buffer_overrun_errors", 15}};
  std::vector<std::string> stuck;
  for (const auto& [name, counter] : counters) {
    if (greatest.contains(name) && greatest.at(name) == counter.total)
      stuck.push_back(fmt::format("{} is stuck at {}", name, counter.total));
  }
  return stuck;
}

bool has_a_limited_counter(const std::map<std::string, Counter>& counters, const Profile& profile) {
  const auto is_there = [&](const CounterLimit& limit) { return counters.contains(limit.counter); };
  const auto& fatal = profile.nic.fatal_counters;
  const auto& degraded = profile.nic.degraded_counters;
  return (fatal.empty() && degraded.empty()) || std::any_of(fatal.begin(), fatal.end(), is_there) ||
         std::any_of(degraded.begin(), degraded.end(), is_there);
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
      host.on(port).error(
          {"it has none of the counters that the profile names", "Correct their names in the profile."});
    } else if (!fatal.empty()) {
      on_link(host, port).fail("no rise", join(fatal, ", "));
    } else if (const auto stuck = stuck_counters(*counters); !stuck.empty()) {
      host.on(port).warn("counters that can still rise", join(stuck, ", "),
                         "Clear them with `perfquery -R`, and run again.");
    } else {
      host.on(port).advise(degraded.empty(), "no rise", degraded.empty() ? "no rise" : join(degraded, ", "));
    }
  }
}

}  // namespace

Check nic_errors() {
  return {{.id = "nic.errors",
           .summary = "no error counter of a port in use rises faster than the profile allows",
           .reads = "The counters that the profile names, under /sys/class/infiniband and /sys/class/net, read twice.",
           .why = "Totals hold the cabling work of months ago. Only a rise shows what is wrong now.",
           .remedy = "Clean and reseat the cable at both ends, then replace it. Timeouts and discards point further "
                     "along the path.",
           .costly = Costly::counters,
           .blames = Blames::nic},
          each_host(judge_nic_errors)};
}

}  // namespace starctl::checks
