#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/enum_names.h"

// Multiplexes the streams of many commands over one srun. srun copies its input to every node, and mixes the nodes'
// output line by line.
namespace starctl {

// If this variable is set, the agent runs as a relay. Its value is the tag: a random word that starts every line.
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

// Splits the bytes into lines that are short enough for srun to keep each whole.
std::string encode_relay_lines(std::string_view tag, RelayVerb verb, ChannelId channel, std::string_view bytes = {});
// Returns nothing for a line that does not have this tag.
std::optional<RelayLine> decode_relay_line(std::string_view tag, std::string_view line);

// A secret, such as a sudo password, is for one node, but every node receives srun's input. Only srun receives a node's
// output. So that node first sends random bytes, and the controller encrypts the secret with them as a one-time pad.
// The secret is sent in blocks of a fixed size, which hides its length. Each block has its own pad and line.
constexpr std::size_t kPadBytes = 256;
constexpr std::size_t kSecretBytesInABlock = kPadBytes - 1;
std::string encrypt_block(std::string_view secret, std::string_view pad);
std::string decrypt_block(std::string_view block, std::string_view pad);

}  // namespace starctl
