#include "core/text.h"
#include "diagnose/watch/alert_board.h"
#include "diagnose/watch/counter_signals.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// A letter for each reading: raised, cleared, or a dot.
std::string events_of(AlertKind kind, const std::vector<double>& shares) {
  AlertBoard board;
  std::string events;
  for (const double share : shares) {
    const auto event = board.observe({kind, "leaf1:p1", share}, {});
    events += event ? name_of(event->kind).front() : '.';
  }
  return events;
}

TEST(Alerts, AValueNearItsLimitRaisesOnceAndClearsOnlyWellBelowIt) {
  EXPECT_EQ(events_of(AlertKind::errors, {1, 1.1, 0.9, 1.1, 0.4, 0.4, 0.6, 0, 0, 0, 2}), ".r.......cr");
  EXPECT_EQ(events_of(AlertKind::retransmissions, {2, 0, 2, 2}), "...r");
}

TEST(Alerts, LatencyIsComparedWithABaselineThatIgnoresALastingDelay) {
  LatencyBaseline baseline;
  for (int i = 0; i < 60; ++i) EXPECT_FALSE(baseline.judge("h1", Micros(2000 + i)));
  EXPECT_LT(baseline.judge("h1", Micros(2500)).value_or(Signal{.share_of_limit = 2}).share_of_limit, 1);
  for (int i = 0; i < 100; ++i) EXPECT_GT(baseline.judge("h1", Micros(9000)).value_or(Signal{}).share_of_limit, 1);
}

TEST(Alerts, RetransmissionsAreOfThePacketsSinceTheLastSampleAndAResetGivesNone) {
  const Inventory inventory = clos();
  CounterSignals signals(inventory);
  const auto shares_at = [&](std::uint64_t packets, std::uint64_t again) {
    CounterReadings readings;
    signals.add_rdma(*inventory.find_device("h1"),
                     {{"mlx5_0", {{"port_xmit_packets", packets}, {"packet_seq_err", again}}}}, readings);
    return readings.signals.empty() ? -1 : readings.signals.front().share_of_limit;
  };
  EXPECT_EQ(shares_at(1000, 900), -1);
  EXPECT_DOUBLE_EQ(shares_at(101'000, 1900), 2);
  EXPECT_EQ(shares_at(10, 0), -1);
}

}  // namespace
}  // namespace starctl
