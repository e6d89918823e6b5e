#include "core/text.h"

#include <random>

#include "core/escape.h"
#include "core/ip_address.h"
#include "tests/support/program.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

TEST(Text, SuggestsOnlyNearNames) {
  const Words names{"gpu01", "gpu11", "spine1", "transport"};
  EXPECT_EQ(did_you_mean("gpu1", names), "; did you mean 'gpu01'?");
  EXPECT_EQ(did_you_mean("SPINE1", names), "; did you mean 'spine1'?");
  EXPECT_EQ(did_you_mean("trasnport", names), "; did you mean 'transport'?");
  EXPECT_EQ(did_you_mean("storage", names), "");
}

TEST(Text, MatchesWildcards) {
  EXPECT_TRUE(matches_wildcard("port.mtu", "port.*"));
  EXPECT_TRUE(matches_wildcard("aXbXc", "*X?"));
  EXPECT_FALSE(matches_wildcard("port.mtu", "port"));
  EXPECT_FALSE(matches_wildcard("ab", "a?b*"));
}

TEST(Escape, AQuotedWordReachesARealShellUnchanged) {
  std::mt19937 random(2);
  constexpr std::string_view kAwkward = "a '\"`$(){}[]\\;&|<>*?!#~=\n\t-";
  std::string line = "printf '%s\\0'";
  std::string expected;
  for (int i = 0; i < 300; ++i) {
    std::string word;
    for (auto left = random() % 8; left > 0; --left) word += kAwkward[random() % kAwkward.size()];
    line += " " + shell_quote(word);
    expected += word + '\0';
  }
  EXPECT_EQ(run({"sh", "-c", line}).out, expected);
}

TEST(Escape, TerminalControlsAndBrokenUtf8AreShownNotSent) {
  EXPECT_EQ(printable("\x1B[2Jé\xFF\xC2\x9B\r"), "\\x1b[2Jé\\xff\\xc2\\x9b\\x0d");
  EXPECT_FALSE(is_utf8("\xC0\xAF"));
  EXPECT_FALSE(is_utf8("\xED\xA0\x80"));
}

TEST(Escape, NamesSurvivePercentEncoding) {
  EXPECT_EQ(percent_encode("MF0;leaf 1:MQM/U1 50%"), "MF0;leaf%201%3AMQM/U1%2050%25");
  EXPECT_EQ(percent_decode("a%3ab%20"), "a:b ");
  EXPECT_EQ(percent_decode("100%"), "100%");
}

TEST(Units, ParseAsPeopleWriteThem) {
  for (const char* text : {"400G", "400 Gb/s", "400gbps", "400GbE", "400000M", "NDR", "0.4T"})
    EXPECT_EQ(must(parse_speed(text)).megabits, 400'000U) << text;
  EXPECT_THAT(error_of(parse_speed("400")), HasSubstr("with its unit"));
  EXPECT_EQ(must(parse_duration("1.5s")), Millis(1500));
  EXPECT_EQ(must(parse_duration("2m")), Millis(120'000));
  for (const char* text : {"0s", "-1s", "soon", "1e99"}) EXPECT_FALSE(parse_duration(text)) << text;
  EXPECT_EQ(must(parse_bytes("64K")).count, 65536U);
  EXPECT_FALSE(parse_percentage("101%"));
  EXPECT_EQ(to_string(Ratio{0.000342}), "0.034%");
  EXPECT_EQ(to_string(Speed{2500}), "2.5G");
}

TEST(Ipv4, ParsesAndFindsTheOtherEnd) {
  EXPECT_EQ(to_string(*point_to_point_peer(*parse_interface_address("198.18.0.5/30"))), "198.18.0.6");
  EXPECT_EQ(to_string(*point_to_point_peer(*parse_interface_address("198.18.0.5/31"))), "198.18.0.4");
  for (const char* text : {"198.18.0", "198.18.0.256", "198.18.0.1/33", "::1/129"})
    EXPECT_FALSE(parse_interface_address(text)) << text;
}

}  // namespace
}  // namespace starctl
