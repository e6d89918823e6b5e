#include "core/protocol/frame.h"

#include <random>

#include "tests/support/results.h"

namespace starctl {
namespace {

const Frame kTrace{RequestId{7},
                   Traced{FlowId{3}, {Ipv4{1}, std::nullopt, Ipv4{0xFFFFFFFF}}, Micros(12), std::string("a\0b", 3)},
                   AgentSlot{9}};

TEST(Frame, SurvivesBeingCutAtEveryByte) {
  FrameDecoder decoder;
  std::vector<Frame> frames;
  for (const char& byte : encode_frame(kTrace) + encode_frame({{}, Heartbeat{}})) {
    decoder.feed({&byte, 1});
    if (auto frame = must(decoder.next())) frames.push_back(*frame);
  }
  ASSERT_EQ(frames.size(), 2U);
  EXPECT_EQ(frames[0].request, RequestId{7});
  EXPECT_EQ(frames[0].agent, AgentSlot{9});
  const auto& traced = std::get<Traced>(frames[0].message);
  EXPECT_EQ(traced.hops, std::get<Traced>(kTrace.message).hops);
  EXPECT_EQ(traced.round_trip, Micros(12));
  EXPECT_EQ(traced.error.size(), 3U);
  EXPECT_TRUE(std::holds_alternative<Heartbeat>(frames[1].message));
}

TEST(Frame, TheHandshakeKeepsItsBytes) {
  EXPECT_EQ(encode_frame({{}, Hello{258}}), std::string("\x0E\0\0\0"
                                                        "\0\0\0\0"
                                                        "\0\0\0\0"
                                                        "\0\0"
                                                        "\2\1\0\0",
                                                        18));
}

TEST(Frame, AnOversizeFrameIsRefusedFromItsLengthAlone) {
  FrameDecoder decoder;
  decoder.feed("y\ny\n");
  EXPECT_THAT(error_of(decoder.next()), HasSubstr("over the limit of 16 MiB"));
}

TEST(Frame, DamageGivesAnErrorOrAFrameOfTheSameSize) {
  std::mt19937 random(3);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = encode_frame(kTrace);
    bytes[4 + random() % (bytes.size() - 4)] = static_cast<char>(random());
    FrameDecoder decoder;
    decoder.feed(bytes);
    const auto frame = decoder.next();
    if (frame) {
      ASSERT_EQ(encode_frame(frame->value()).size(), bytes.size());
    }
    refused += frame ? 0 : 1;
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace starctl
