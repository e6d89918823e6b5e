#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/enum_names.h"

// Many commands' streams over one srun, whose input goes to every node, and whose output is mixed line by line.
namespace starctl {

// Set to the step's tag, it makes the agent a relay.
constexpr const char* kRelayVariable = "STARCTL_RELAY";

enum class RelayVerb : std::uint8_t {
  open,
  run,
  input,
  close_input,
  stop,
  ready,
  out,
  err,
  exit,
  want_pad,
  pad,
  secret
};
constexpr auto enum_names(RelayVerb /*tag*/) {
  return names("open", "run", "input", "close-input", "stop", "ready", "out", "err", "exit", "want-pad", "pad",
               "secret");
}

enum class ChannelId : std::uint64_t {};

struct RelayLine {
  RelayVerb verb = RelayVerb::open;
  ChannelId channel{};
  std::string bytes{};
};

// As many lines as the bytes need, each short enough for srun to keep it whole.
std::string encode_relay_lines(std::string_view tag, RelayVerb verb, ChannelId channel, std::string_view bytes = {});
// Empty for anybody else's line.
std::optional<RelayLine> decode_relay_line(std::string_view tag, std::string_view line);

// A secret must be readable by one node only, though every node gets the input. A node's output goes to srun alone,
// so that node sends random bytes, and the secret is encrypted with them as a one-time pad. It goes in blocks of one
// size, each with a pad and a line of its own, so that its length does not show either.
constexpr std::size_t kPadBytes = 256;
constexpr std::size_t kSecretBytesInABlock = kPadBytes - 1;
std::string encrypt_block(std::string_view secret, std::string_view pad);
std::string decrypt_block(std::string_view block, std::string_view pad);

}  // namespace starctl
