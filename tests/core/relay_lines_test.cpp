#include "core/protocol/relay_lines.h"

#include <random>

#include "core/text.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

TEST(RelayLines, CarryAnyBytesInLinesThatSrunKeepsWhole) {
  std::mt19937 random(1);
  std::string bytes(20'000, '\0');
  for (char& byte : bytes) byte = std::string_view("\n\\n \r\0x", 7)[random() % 7];
  const std::string lines = encode_relay_lines("@t", RelayVerb::out, ChannelId{7}, bytes);
  std::string decoded;
  for (const auto line : split(std::string_view(lines).substr(0, lines.size() - 1), '\n')) {
    EXPECT_LT(line.size(), 1000U);
    EXPECT_FALSE(decode_relay_line("@u", line));
    decoded += decode_relay_line("@t", line).value_or(RelayLine{}).bytes;
  }
  EXPECT_EQ(decoded, bytes);
}

}  // namespace
}  // namespace starctl
