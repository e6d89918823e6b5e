#include "evidence/link_facts.h"

#include <algorithm>

namespace starctl {

LinkPort& PortTable::port(std::string_view name) {
  const auto [place, is_new] = places_.try_emplace(std::string(name), ports.size());
  if (is_new) ports.push_back({place->first});
  return ports[place->second];
}

const LinkPort* PortTable::find(std::string_view name) const {
  const auto place = places_.find(name);
  return place == places_.end() ? nullptr : &ports[place->second];
}

bool runs_on(const BgpSession& session, const LinkPort& port, const std::optional<InterfaceAddress>& far) {
  const std::string peer = base_name(session.peer);  // without its VRF
  const auto address = parse_ip_address(peer);
  if (!address) return peer == port.name || session.peer == port.name;
  return (far && far->ip == *address) || std::ranges::any_of(all_addresses(port), [&](const InterfaceAddress& own) {
           return own.ip.is_ipv6() ? own.contains(*address) : point_to_point_peer(own) == address;
         });
}

void add_rises(const LinkPort& earlier, Micros interval, LinkPort& later) {
  // A counter that went down was cleared, so what it counted meanwhile is not known.
  const auto subtract = [](const Sampled& before, Sampled& after) {
    if (after.total >= before.total) after.rise = after.total - before.total;
  };
  later.interval = interval;
  for (auto& [which, after] : later.counters) {
    if (const Sampled* before = earlier.counter(which)) subtract(*before, after);
  }
  for (std::size_t lane = 0; lane < std::min(earlier.lane_errors.size(), later.lane_errors.size()); ++lane)
    subtract(earlier.lane_errors[lane], later.lane_errors[lane]);
}

double lane_bit_rate(Speed speed, int lanes) {
  const double plain = static_cast<double>(speed.megabits) * 1e6 / lanes;
  return plain * (plain >= 50e9 ? 1.0625 : 1.03125);  // 50G lanes run at 53.125 Gb/s, and 25G lanes at 25.78125
}

int lanes_of(const LinkPort& port) {
  const std::uint64_t gigabits = port.speed.value_or(Speed{}).megabits / 1000;
  if (port.lanes || !port.lane_errors.empty()) return port.lanes.value_or(static_cast<int>(port.lane_errors.size()));
  if (gigabits >= 400) return 8;
  if (gigabits == 50) return 2;
  return gigabits >= 40 ? 4 : 1;
}

std::optional<Ber> sampled_raw_ber(const LinkPort& port) {
  if (!port.speed || !port.interval || port.interval->count() <= 0) return std::nullopt;
  const int lanes = lanes_of(port);
  const double lane_bits = lane_bit_rate(*port.speed, lanes) * std::chrono::duration<double>(*port.interval).count();
  std::optional<std::uint64_t> worst;
  for (const Sampled& lane : port.lane_errors) worst = std::max(worst, lane.rise);
  if (worst) return Ber{static_cast<double>(*worst) / lane_bits};
  const auto corrected = port.rise_of(LinkCounter::corrected_bits);
  return corrected ? std::optional(Ber{static_cast<double>(*corrected) / (lane_bits * lanes)}) : std::nullopt;
}

bool needs_fec(const LinkPort& port) {
  return !port.is_virtual && port.speed && lane_bit_rate(*port.speed, lanes_of(port)) >= 50e9;
}

std::optional<Error> standstill_of(const LinkPort& port) {
  if (port.standstill == Standstill::none) return std::nullopt;
  return Error{port.standstill == Standstill::under_probes
                   ? "its counters stood still while probes crossed it"
                   : fmt::format("no counter of the switch moved in {}, so they are not being updated",
                                 to_string(kLongestSilence)),
               "Restart the switch's polling of its counters (on SONiC, see `counterpoll show`), and run again."};
}

std::optional<Error> fec_counter_trouble(const LinkPort& port) {
  if (auto why = standstill_of(port)) return why;
  const Sampled* corrected = port.counter(LinkCounter::corrected_bits);
  const Sampled* lost = port.counter(LinkCounter::uncorrectable);
  if ((corrected != nullptr && corrected->is_stuck) || (lost != nullptr && lost->is_stuck))
    return Error{"one of its FEC counters is saturated", "Clear the port's counters, and run again."};
  if (corrected != nullptr && corrected->total == 0 && needs_fec(port) && port.lane_errors.empty() && !port.raw_ber)
    return Error{"its FEC has never counted a correction, which at this speed means that it is not counting",
                 "Turn the port's counters on."};
  return std::nullopt;
}

bool shares_its_module(const LinkPort& port) {
  return port.optics && port.lanes && std::ssize(port.optics->received_dbm) > *port.lanes;
}

std::optional<LossBounds> optical_loss(const LinkPort& from, const LinkPort& to) {
  if (!from.optics || !to.optics) return std::nullopt;
  auto sent = from.optics->sent_dbm;
  auto received = to.optics->received_dbm;
  if (sent.size() == received.size() && !shares_its_module(from) && !shares_its_module(to)) {
    std::optional<Decibels> worst;
    for (std::size_t lane = 0; lane < sent.size(); ++lane) {
      if (sent[lane] > kDark && received[lane] > kDark)
        worst = std::max(worst, std::optional(Decibels{sent[lane] - received[lane]}));
    }
    return worst ? std::optional(LossBounds{*worst, *worst}) : std::nullopt;
  }
  for (auto* powers : {&sent, &received}) {
    std::erase_if(*powers, [](double dbm) { return dbm <= kDark; });
    std::sort(powers->begin(), powers->end());
  }
  if (sent.empty() || received.empty()) return std::nullopt;
  const double surely_received = shares_its_module(to) ? received.back() : received.front();
  return LossBounds{{sent.front() - surely_received}, {sent.back() - received.front()}};
}

bool is_held_by_pauses(const LinkPort& port) {
  constexpr std::uint64_t kLeastPauses = 100;
  // Its own pause frames, and a trickle on other priorities, still go out.
  constexpr std::uint64_t kControlBytesEachPause = 64;
  const std::uint64_t pauses = port.rise_of(LinkCounter::pauses).value_or(0);
  const auto sent = port.rise_of(LinkCounter::sent_bytes);
  return port.is_stormed || (pauses >= kLeastPauses && sent && *sent <= pauses * kControlBytesEachPause * 2);
}

}  // namespace starctl
