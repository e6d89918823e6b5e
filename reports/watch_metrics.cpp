
#include "core/escape.h"
#include "reports/watch_report.h"

namespace starctl {
namespace {

using MetricLabels = std::vector<std::pair<std::string_view, std::string_view>>;

class MetricsText {
 public:
  explicit MetricsText(const std::string& cluster) : cluster_(cluster) {}

  void start(std::string_view name, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, name.ends_with("_total") ? "counter" : "gauge");
  }

  void add(auto value, const MetricLabels& labels = {}) {
    text += fmt::format("{}{{cluster={}", name_, quoted_label(cluster_));
    for (const auto& [key, label] : labels) text += fmt::format(",{}={}", key, quoted_label(label));
    text += fmt::format("}} {}\n", value);
  }

  void single(std::string_view name, std::string_view help, auto value) {
    start(name, help);
    add(value);
  }

  std::string text;

 private:
  static std::string quoted_label(std::string_view label) {
    return fmt::format("\"{}\"", replace_all(replace_all(printable(label), "\\", "\\\\"), "\"", "\\\""));
  }

  const std::string& cluster_;
  std::string_view name_;
};

void add_gauges(const WatchState& state, MetricsText& metrics) {
  constexpr std::array kHelp = {"Whether the port has a link.",
                                "Input errors over the last sample.",
                                "Bit error rate before FEC.",
                                "Retransmissions per packet sent.",
                                "Round-trip time of one probe from the host.",
                                "The GPU's temperature.",
                                "The GPU's power draw."};
  for (std::size_t i = 0; i < kHelp.size(); ++i) {
    const auto kind = static_cast<GaugeKind>(i);
    const auto& gauges = kind == GaugeKind::round_trip ? state.round_trips : state.counters;
    metrics.start(name_of(kind), kHelp.at(i));
    if (!gauges) continue;
    for (const Gauge& gauge : *gauges) {
      if (gauge.kind == kind) metrics.add(gauge.value, {{"device", gauge.device}, {"component", gauge.component}});
    }
  }
}

}  // namespace

std::string watch_as_metrics(const WatchState& state) {
  MetricsText metrics(state.cluster);
  metrics.single("starctl_last_round_timestamp_seconds", "When the last round of probes finished.",
                 state.last_round.time_since_epoch().count());
  metrics.single("starctl_probe_packets_total", "Probes sent.", state.packets.sent);
  metrics.single("starctl_probe_packets_lost_total", "Probes lost.", state.packets.lost);
  metrics.single("starctl_cables", "Cables that are up and in the selection.", state.cables_to_probe);
  metrics.single("starctl_cables_probed", "Cables that each round crosses both ways.", state.cables_probed);
  metrics.single("starctl_hosts", "Hosts with a login.", state.hosts);
  metrics.single("starctl_hosts_connected", "Hosts with a running agent.", state.hosts_connected);
  metrics.single("starctl_isolated_parts", "Parts that the journal records as isolated.", state.isolated);
  metrics.single("starctl_healing_halted", "Whether too many faults at once have stopped healing.",
                 state.is_halted ? 1 : 0);
  metrics.start("starctl_healings_total", "Attempts to isolate a part, by their outcome.");
  for (const auto& outcome : all_names<ChangeEnd>()) {
    const auto found = state.healings.find(*parse_enum<ChangeEnd>(outcome));
    metrics.add(found == state.healings.end() ? 0 : found->second, {{"outcome", outcome}});
  }
  metrics.start("starctl_alert", "An active alert.");
  for (const Alert& alert : state.alerts)
    metrics.add(1, {{"level", name_of(level_of(alert.kind))}, {"kind", name_of(alert.kind)}, {"target", alert.target}});
  add_gauges(state, metrics);
  return std::move(metrics.text);
}

}  // namespace starctl
