#include "diagnose/watch/alert_board.h"

#include <algorithm>

#include "core/text.h"

namespace starctl {
namespace {

constexpr std::size_t kMinBaselineSamples = 60;
constexpr std::size_t kMaxBaselineSamples = 720;
constexpr Micros kSoftwareJitter{500};

int readings_that_raise(AlertKind kind) {
  if (kind == AlertKind::latency) return 3;
  return kind == AlertKind::bit_errors || kind == AlertKind::retransmissions || kind == AlertKind::unreachable ? 2 : 1;
}

// One reading clears a route alert, because routes are read seldom and do not hover around a limit.
int readings_that_clear(AlertKind kind) { return kind == AlertKind::route ? 1 : 3; }

}  // namespace

std::optional<WatchEvent> AlertBoard::observe(const Signal& signal, WallTime now) {
  const std::pair key(signal.kind, signal.target);
  const bool is_over = signal.share_of_limit > 1;
  if (!is_over && !entries_.contains(key)) return std::nullopt;
  Entry& entry = entries_[key];
  if (entry.alert) {
    if (is_over) entry.alert->text = signal.text;
    entry.streak = signal.share_of_limit < 0.5 ? entry.streak + 1 : 0;
    if (entry.streak < readings_that_clear(signal.kind)) return std::nullopt;
    const WatchEvent cleared{WatchEventKind::cleared, signal.target, "no longer: " + entry.alert->text, signal.kind};
    entries_.erase(key);
    return cleared;
  }
  if (!is_over) entries_.erase(key);
  if (!is_over || ++entry.streak < readings_that_raise(signal.kind)) return std::nullopt;
  entry = {Alert{signal.kind, signal.target, signal.text, now}};
  return WatchEvent{WatchEventKind::raised, signal.target, signal.text, signal.kind};
}

std::vector<Alert> AlertBoard::active() const {
  std::vector<Alert> alerts;
  for (const auto& [key, entry] : entries_) {
    if (entry.alert) alerts.push_back(*entry.alert);
  }
  return alerts;
}

std::optional<Signal> LatencyBaseline::judge(const std::string& host, Micros round_trip) {
  std::optional<Signal> signal;
  if (usual_.size() >= kMinBaselineSamples) {
    std::vector<Micros> sorted(usual_.begin(), usual_.end());
    const auto at = sorted.begin() + (std::ssize(sorted) - 1) * 99 / 100;
    std::nth_element(sorted.begin(), at, sorted.end());
    const Micros margin = std::max(*at / 2, kSoftwareJitter);
    signal = {AlertKind::latency, host,
              static_cast<double>((round_trip - *at).count()) / static_cast<double>(margin.count()),
              fmt::format("a round trip takes {} us; the usual 99th percentile is {} us",
                          with_separators(round_trip.count()), with_separators(at->count()))};
  }
  // A lasting delay must not become the baseline.
  late_in_a_row_ = signal && signal->share_of_limit > 1 ? late_in_a_row_ + 1 : 0;
  if (late_in_a_row_ < 2) usual_.push_back(round_trip);
  if (usual_.size() > kMaxBaselineSamples) usual_.pop_front();
  return signal;
}

}  // namespace starctl
