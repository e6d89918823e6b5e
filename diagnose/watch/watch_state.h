#pragma once

#include <memory>

#include "devices/isolation.h"

// The state of `watch`. The enum names appear in its metrics and events.
namespace starctl {

enum class AlertLevel : std::uint8_t { port, transport, service };
constexpr auto enum_names(AlertLevel /*tag*/) { return names("port", "transport", "service"); }

enum class AlertKind : std::uint8_t {
  down,
  errors,
  flaps,
  bit_errors,
  came_back,
  loss,
  route,
  retransmissions,
  pauses,
  latency,
  gpu,
  unreachable,
  journal
};
constexpr auto enum_names(AlertKind /*tag*/) {
  return names("down", "errors", "flaps", "bit_errors", "came_back", "loss", "route", "retransmissions", "pauses",
               "latency", "gpu", "unreachable", "journal");
}
constexpr AlertLevel level_of(AlertKind kind) {
  using enum AlertKind;
  if (kind == down || kind == errors || kind == flaps || kind == bit_errors || kind == came_back)
    return AlertLevel::port;
  const bool is_transport = kind == loss || kind == route || kind == retransmissions || kind == pauses;
  return is_transport ? AlertLevel::transport : AlertLevel::service;
}

// One reading of something that can alert.
struct Signal {
  AlertKind kind = AlertKind::down;
  std::string target;
  double share_of_limit = 0;  // the value divided by its limit, so above 1 is over the limit
  std::string text{};
};

struct Alert {
  AlertKind kind = AlertKind::down;
  std::string target;
  std::string text;
  WallTime since{};
};

enum class GaugeKind : std::uint8_t {
  port_up,
  port_errors,
  port_raw_ber,
  retransmissions,
  round_trip,
  gpu_temperature,
  gpu_power
};
constexpr auto enum_names(GaugeKind /*tag*/) {
  return names("starctl_port_up", "starctl_port_errors_per_second", "starctl_port_raw_bit_error_ratio",
               "starctl_rdma_retransmission_ratio", "starctl_round_trip_seconds", "starctl_gpu_temperature_celsius",
               "starctl_gpu_power_watts");
}

struct Gauge {
  GaugeKind kind = GaugeKind::port_up;
  std::string device;
  std::string component;
  double value = 0;
};

enum class WatchEventKind : std::uint8_t { watching, raised, cleared, incident, healing };
constexpr auto enum_names(WatchEventKind /*tag*/) {
  return names("watching", "raised", "cleared", "incident", "healing");
}

struct WatchEvent {
  WatchEventKind kind = WatchEventKind::watching;
  std::string target{};
  std::string text{};
  std::optional<AlertKind> alert{};
  std::optional<ChangeEnd> outcome{};  // of healing
  std::string run{};
  WallTime time{};
};

struct WatchState {
  std::string cluster;
  WallTime last_round{};
  std::uint64_t rounds = 0;
  PacketTally packets{};
  std::size_t cables_to_probe = 0;
  std::size_t cables_probed = 0;
  std::size_t hosts = 0;
  std::size_t hosts_connected = 0;
  std::size_t isolated = 0;
  std::uint64_t alerts_raised = 0;
  bool is_halted = false;  // healing has stopped, because too many faults appeared at once
  std::map<ChangeEnd, std::uint64_t> healings{};
  std::vector<Alert> alerts{};
  std::shared_ptr<const std::vector<Gauge>> counters{};
  std::shared_ptr<const std::vector<Gauge>> round_trips{};
};

}  // namespace starctl
