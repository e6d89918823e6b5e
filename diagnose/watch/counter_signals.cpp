#include "diagnose/watch/counter_signals.h"

#include <algorithm>

#include "core/escape.h"

namespace starctl {
namespace {

constexpr double kMostErrorsASecond = 100;
constexpr double kMostRetransmissions = 0.005;  // as a share of the packets sent
constexpr std::uint64_t kFewestPacketsForARatio = 1000;
constexpr double kBerRiseFactor = 100;  // the limit is this many times the port's first bit error rate
constexpr double kMinBerLimit = 1e-8;

double over_limit_if(bool is_wrong) { return is_wrong ? 2 : 0; }  // as a Signal::share_of_limit

}  // namespace

void CounterSignals::add_port(PortId id, const LinkPort& port, CounterReadings& readings) {
  const std::string target = inventory_.target_of(id);
  const auto gauge = [&](GaugeKind kind, double value) {
    readings.gauges.push_back({kind, inventory_.owner(id).name, inventory_[id].name, value});
  };
  if (port.state) gauge(GaugeKind::port_up, port.state == LinkState::up ? 1 : 0);
  if (const auto errors = port.rise_of(LinkCounter::errors); errors && port.interval > Micros()) {
    const double rate = static_cast<double>(*errors) / std::chrono::duration<double>(*port.interval).count();
    gauge(GaugeKind::port_errors, rate);
    readings.signals.push_back(
        {AlertKind::errors, target, rate / kMostErrorsASecond, decimal(rate, 0) + " errors a second"});
  }
  // The limit is 1, because a single change is a link that went down or came back, and not a flap.
  if (const auto flaps = port.rise_of(LinkCounter::flaps))
    readings.signals.push_back({AlertKind::flaps, target, static_cast<double>(*flaps),
                                fmt::format("its link changed state {} times", *flaps)});
  if (const auto ber = sampled_raw_ber(port)) {
    gauge(GaugeKind::port_raw_ber, ber->value);
    const double usual = usual_ber_.try_emplace(id, ber->value).first->second;
    const double limit = std::clamp(usual * kBerRiseFactor, kMinBerLimit, LinkLimits().max_raw_ber.value);
    readings.signals.push_back(
        {AlertKind::bit_errors, target, ber->value / limit,
         fmt::format("its raw bit error rate is {}, and was {} at the start", to_string(*ber), to_string(Ber{usual}))});
  }
  if (port.is_stormed || port.rise_of(LinkCounter::pauses) || port.rise_of(LinkCounter::storms))
    readings.signals.push_back({AlertKind::pauses, target,
                                over_limit_if(is_held_by_pauses(port) || port.rise_of(LinkCounter::storms) > 0U),
                                "it is blocked by a PFC pause storm"});
}

void CounterSignals::add_ports(const FabricView& view, const Scope& scope, const std::set<CableId>& isolated,
                               CounterReadings& readings) {
  for (std::size_t i = 0; i < inventory_.cables().size(); ++i) {
    const auto cable = id_at<CableId>(i);
    const auto ends = ends_of(cable);
    if (!scope.has(cable) || inventory_.touches_planned_device(cable) ||
        (view.at(ends[0]) == nullptr && view.at(ends[1]) == nullptr))
      continue;
    readings.signals.push_back({AlertKind::down, inventory_.target_of(ends[0]),
                                over_limit_if(!view.is_up(cable) && !isolated.contains(cable)),
                                fmt::format("the cable to {} is down", inventory_.target_of(ends[1]))});
    for (const PortId end : ends) {
      if (view.at(end) != nullptr) add_port(end, *view.at(end), readings);
    }
  }
}

void CounterSignals::add_rdma(DeviceId host, std::map<std::string, NamedCounters> counters, CounterReadings& readings) {
  auto& earlier = earlier_[host];
  for (const auto& entry : counters) {
    const auto rise = [&](const char* name) -> std::optional<std::uint64_t> {
      const NamedCounters& now = entry.second;
      const NamedCounters& then = earlier[entry.first];
      if (!now.contains(name) || !then.contains(name) || now.at(name) < then.at(name)) return std::nullopt;
      return now.at(name) - then.at(name);
    };
    const auto packets = rise("port_xmit_packets");
    std::optional<std::uint64_t> again;
    for (const char* name : {"packet_seq_err", "local_ack_timeout_err", "roce_adp_retrans"}) {
      if (rise(name)) again = again.value_or(0) + *rise(name);
    }
    if (!packets || !again) continue;
    const double ratio = static_cast<double>(*again) / static_cast<double>(std::max(*packets, kFewestPacketsForARatio));
    readings.gauges.push_back({GaugeKind::retransmissions, inventory_[host].name, entry.first, ratio});
    readings.signals.push_back(
        {AlertKind::retransmissions, fmt::format("{}:{}", percent_encode(inventory_[host].name), entry.first),
         ratio / kMostRetransmissions, to_string(Ratio{ratio}) + " of its packets are retransmitted"});
  }
  earlier = std::move(counters);
}

void CounterSignals::add_gpus(DeviceId host, const SoakFacts& sample, CounterReadings& readings) {
  const std::string& name = inventory_[host].name;
  for (const auto& [address, gpu] : sample.gpus) gpus_seen_[host].insert(address);
  for (const auto& address : gpus_seen_[host]) {
    Signal& signal =
        readings.signals.emplace_back(Signal{AlertKind::gpu, fmt::format("{}:{}", percent_encode(name), address),
                                             over_limit_if(true), "the GPU no longer answers"});
    if (!sample.gpus.contains(address)) continue;
    const GpuUnderLoad& gpu = sample.gpus.at(address);
    const Slowdowns& slowed = gpu.slowdowns;
    signal.share_of_limit =
        over_limit_if(slowed.hardware || slowed.hardware_thermal || slowed.power_brake || slowed.software_thermal);
    signal.text = fmt::format("the GPU is throttled by heat or power, at {}", to_string(gpu.temperature));
    readings.gauges.push_back({GaugeKind::gpu_temperature, name, address, gpu.temperature.degrees});
    readings.gauges.push_back({GaugeKind::gpu_power, name, address, gpu.watts});
  }
}

}  // namespace starctl
