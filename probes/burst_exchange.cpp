#include "probes/burst_exchange.h"

#include <algorithm>

namespace starctl {
namespace {

constexpr Millis kLongestWaitForLatePackets{10'000};

Millis time_to_send(const SendRequest& request) {
  std::map<std::string_view, std::uint64_t> packets;
  std::uint64_t most = 0;
  for (const Burst& burst : request.bursts) most = std::max(most, packets[burst.flow.from.name] += burst.packets);
  return Millis(most * 1000 / request.packets_per_second);
}

}  // namespace

ExchangedBurst* BurstExchange::burst_of(BurstId id, DeviceId host, PortId Prober::Flow::*end) {
  const std::size_t place = index_of(id) - first_;
  return place < bursts_.size() && inventory_.device_at(bursts_[place].flow.*end) == host ? &bursts_[place] : nullptr;
}

void BurstExchange::ask_senders(std::uint32_t packets_per_second) {
  std::map<DeviceId, SendRequest> requests;
  for (std::size_t i = 0; i < bursts_.size(); ++i) {
    auto& [flow, burst, count, is_counted] = bursts_[i];
    burst.id = id_at<BurstId>(first_ + i);
    SendRequest& request =
        requests.try_emplace(inventory_.device_at(flow.from), SendRequest{endpoints_.token(), {}, packets_per_second})
            .first->second;
    // Half of a flow's packets are small.
    const double mean_bytes = (kSmallProbeBytes + burst.ip_bytes) / 2.0;
    request.packets_per_second = std::min(request.packets_per_second, endpoints_.safe_packet_rate(flow, mean_bytes));
    request.bursts.push_back(burst);
  }
  for (auto& entry : requests) {
    const Millis time = 2 * time_to_send(entry.second);
    fleet_.ask(entry.first, std::move(entry.second), time, [this, host = entry.first](const Message& reply) {
      const auto* sent = std::get_if<Sent>(&reply);
      if (ExchangedBurst* own = sent != nullptr ? burst_of(sent->burst, host, &Prober::Flow::from) : nullptr) {
        own->count.sent = sent->packets;
        own->count.send_error = sent->error;
      }
    });
  }
}

bool BurstExchange::ask_receivers(const std::set<DeviceId>& hosts) {
  for (const DeviceId host : hosts) {
    fleet_.ask(host, CountRequest{id_at<BurstId>(first_)}, {}, [this, host](const Message& reply) {
      const auto* arrivals = std::get_if<Arrivals>(&reply);
      if (arrivals == nullptr) return;
      for (const PortId port : endpoints_.ports_with(host, arrivals->interface)) drops_[port] += arrivals->socket_drops;
      for (const BurstArrivals& came : arrivals->bursts) {
        ExchangedBurst* own = burst_of(came.burst, host, &Prober::Flow::to);
        if (own == nullptr) continue;
        const PacketCount received = std::clamp(came.packets, own->count.received, own->count.sent);
        const PacketCount more = received - std::exchange(own->count.received, received);
        const PacketCount late = own->count.pattern.late + (are_late_ ? more : 0);
        received_ += more;
        own->count.on_other_interface = came.on_other_interface;
        own->count.pattern = came.pattern;
        own->count.pattern.late = late;
      }
    });
  }
  return fleet_.wait("counting arrivals");
}

std::set<DeviceId> BurstExchange::receivers_still_short() const {
  std::set<DeviceId> hosts;
  for (const ExchangedBurst& each : bursts_) {
    if (each.count.received < each.count.sent) hosts.insert(inventory_.device_at(each.flow.to));
  }
  return hosts;
}

std::optional<std::vector<ExchangedBurst>> BurstExchange::run(std::vector<ExchangedBurst> bursts,
                                                              std::uint32_t packets_per_second, Millis timeout,
                                                              const std::string& what) {
  bursts_ = std::move(bursts);
  drops_.clear();
  are_late_ = false;
  ask_senders(packets_per_second);
  if (!fleet_.wait(what)) return std::nullopt;
  std::set<DeviceId> receivers;
  for (const ExchangedBurst& each : bursts_) receivers.insert(inventory_.device_at(each.flow.to));
  if (!ask_receivers(receivers)) return std::nullopt;
  // A late packet is not lost, so counting continues while more packets arrive.
  const auto deadline = Clock::now() + kLongestWaitForLatePackets;
  for (receivers = receivers_still_short(); !receivers.empty() && Clock::now() < deadline;
       receivers = receivers_still_short()) {
    const std::uint64_t before = received_;
    if (!fleet_.pause(timeout, "waiting for late packets")) return std::nullopt;
    if (!ask_receivers(receivers)) return std::nullopt;
    if (received_ == before) break;
    are_late_ = true;
  }
  for (ExchangedBurst& each : bursts_) {
    each.is_counted = drops_.contains(each.flow.to) && !fleet_.has_lost(inventory_.device_at(each.flow.to));
    each.count.receiver_drops = each.is_counted ? drops_.at(each.flow.to) : 0;
  }
  first_ += bursts_.size();
  return std::exchange(bursts_, {});
}

}  // namespace starctl
