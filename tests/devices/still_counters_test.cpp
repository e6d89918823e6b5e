#include "core/text.h"
#include "devices/sonic/sonic.h"
#include "devices/switches/port_capture.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

class CachedCounters : public testing::Test {
 protected:
  CachedCounters() { plan_.add_device({.name = "leaf", .role = Role::leaf, .os = Os::sonic}); }

  const LinkPort& read_at(int second, int bytes_sent) {
    const std::string dump = fmt::format(
        "{{\"PORT_TABLE:Ethernet0\":{{\"oper_status\":\"up\"}},\"COUNTERS_PORT_NAME_MAP\":{{\"Ethernet0\":\"oid:1\"}},"
        "\"COUNTERS:oid:1\":{{\"SAI_PORT_STAT_IF_IN_ERRORS\":\"0\",\"SAI_PORT_STAT_IF_OUT_OCTETS\":\"{}\"}}}}",
        bytes_sent);
    PortCapture capture{
        "leaf", ReadKind::fec, {{.name = "ip -json address", .out = "[]"}}, {}, std::chrono::seconds(second)};
    const std::string steps = sonic_steps(ReadKind::fec);
    for (const auto step : split_lines(steps))
      capture.items.push_back({.name = std::string(split(step, '\'')[1]), .out = dump});
    read_port_capture(plan_, DeviceId{}, capture, facts_);
    return *facts_.readings.at(ReadKind::fec)->find("Ethernet0");
  }

  Inventory plan_;
  DeviceFacts facts_;
};

TEST_F(CachedCounters, ASlowRefreshLengthensTheSampleAndIsNoError) {
  for (const int second : {0, 5, 9}) EXPECT_FALSE(standstill_of(read_at(second, 100)));
  const LinkPort& port = read_at(10, 400);
  EXPECT_FALSE(standstill_of(port));
  EXPECT_EQ(port.interval, std::chrono::seconds(10));
  EXPECT_EQ(port.rise_of(LinkCounter::sent_bytes), 300U);
}

TEST_F(CachedCounters, OneThatNeverMovesShowsNothingOfBitErrors) {
  for (const int second : {0, 5, 40}) EXPECT_FALSE(fec_counter_trouble(read_at(second, 100)));
  EXPECT_THAT(fec_counter_trouble(read_at(43, 100)).value_or(Error{}).message,
              HasSubstr("no counter of the switch moved"));
}

}  // namespace
}  // namespace starctl
