#include "evidence/load_facts.h"

#include <algorithm>
#include <cmath>

#include "core/protocol/collective_plan.h"
#include "core/text.h"

namespace starctl {
namespace {

std::string scaled(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return fmt::format("{} {}", decimal(value, value >= 100 ? 0 : (value >= 10 ? 1 : 2)), *unit);
}

}  // namespace

// Wrong data matters most. After that, an agent's own failure explains the failure of its peer.
const AgentError* Transfer::agent_error() const {
  const auto weight = [](const AgentError& each) {
    return each.kind == AgentErrorKind::wrong_data ? -1 : static_cast<int>(each.kind);
  };
  const AgentError* best = nullptr;
  for (const auto* report : {&record.starter, &record.target}) {
    if (*report && (*report)->agent_error && (best == nullptr || weight(*(*report)->agent_error) < weight(*best)))
      best = &*(*report)->agent_error;
  }
  return best;
}

double Transfer::messages_per_second() const {
  double rate = 0;
  for (const auto* report : {&*record.starter, &*record.target}) {
    if (report->elapsed > Nanos()) rate += static_cast<double>(report->messages) / seconds_in(report->elapsed);
  }
  return rate;
}

double Transfer::bits_per_second() const { return messages_per_second() * 8 * record.spec.bytes; }

Rank CollectiveRun::ranks() const {
  Rank count = 0;
  for (const Member& member : members) count += std::max(member.gpus, 1U);
  return count;
}

bool CollectiveRun::is_complete() const {
  return !members.empty() && std::ranges::all_of(members, [&](const Member& member) {
    return member.report && !member.report->agent_error &&
           member.report->timings.size() == members.front().report->timings.size();
  });
}

std::vector<CollectiveFigures> CollectiveRun::figures() const {
  std::vector<CollectiveFigures> all;
  for (std::size_t i = 0; (i > 0 || is_complete()) && i < members.front().report->timings.size(); ++i) {
    const CollectiveTiming& first = members.front().report->timings[i];
    CollectiveFigures& each = all.emplace_back(CollectiveFigures{first.spec, first.iterations});
    for (const Member& member : members) {
      each.time += member.report->timings[i].elapsed;
      each.wrong += member.report->timings[i].wrong;
    }
    each.time = std::max<Nanos>(each.time / (std::ssize(members) * std::max(first.iterations, 1U)), Nanos(1));
    each.algorithm_bytes_per_second = static_cast<double>(first.spec.bytes) / seconds_in(each.time);
    each.bus_bytes_per_second = each.algorithm_bytes_per_second * bus_factor(first.spec.collective, ranks());
  }
  return all;
}

SoakInterval SoakFacts::total() const {
  SoakInterval whole;
  double squares = 0;
  for (const SoakInterval& lap : laps) {
    if (lap.iterations == 0) continue;
    whole.iterations += lap.iterations;
    whole.elapsed += lap.elapsed;
    whole.communicating += lap.communicating;
    whole.slowest = std::max(whole.slowest, lap.slowest);
    whole.wrong += lap.wrong;
    const auto count = static_cast<double>(lap.iterations);
    squares += count * (std::pow(seconds_in(lap.deviation), 2) + std::pow(seconds_in(lap.elapsed) / count, 2));
  }
  const auto count = static_cast<double>(std::max<std::uint64_t>(whole.iterations, 1));
  whole.deviation = Micros(
      std::llround(1e6 * std::sqrt(std::max(squares / count - std::pow(seconds_in(whole.elapsed) / count, 2), 0.0))));
  return whole;
}

Micros SoakFacts::lasted() const {
  Micros time{};
  for (const SoakSegment& segment : segments) time += segment.lasted;
  return time;
}

const HostSample* LoadEvidence::sample(Occasion occasion, DeviceId host) const {
  const auto found = samples.find({occasion, host});
  return found == samples.end() ? nullptr : &found->second;
}

NamedCounters LoadEvidence::rises(Occasion start, DeviceId host, const std::vector<std::string>& owners) const {
  const HostSample* before = sample(start, host);
  const HostSample* after = sample(start == Occasion::incast_start ? Occasion::incast_end : Occasion::soak_end, host);
  NamedCounters increases;
  for (const auto& owner : owners) {
    if (before == nullptr || after == nullptr || !before->counters.contains(owner) || !after->counters.contains(owner))
      continue;
    const NamedCounters& earlier = before->counters.at(owner);
    for (const auto& [name, value] : after->counters.at(owner)) {
      // A counter that went down was reset, so its new value is taken as the increase.
      if (earlier.contains(name)) increases[name] = value >= earlier.at(name) ? value - earlier.at(name) : value;
    }
  }
  return increases;
}

std::string as_bit_rate(double bits_per_second) { return scaled(bits_per_second, {"b/s", "kb/s", "Mb/s", "Gb/s"}); }
std::string as_byte_rate(double bytes_per_second) { return scaled(bytes_per_second, {"B/s", "kB/s", "MB/s", "GB/s"}); }
std::string as_time(Nanos time) { return scaled(static_cast<double>(time.count()), {"ns", "us", "ms", "s"}); }

std::string describe(const TransferSpec& spec) {
  return fmt::format("{} of {}{}", name_of(spec.operation), to_string(Bytes{spec.bytes}),
                     spec.both_ways ? " both ways" : "");
}

std::string describe(const CollectiveSpec& spec) {
  return fmt::format("{} of {}", name_of(spec.collective), to_string(Bytes{spec.bytes}));
}

}  // namespace starctl
