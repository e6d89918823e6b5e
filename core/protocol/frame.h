#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/protocol/messages.h"
#include "core/result.h"

namespace starctl {

enum class RequestId : std::uint32_t {};  // 0 for messages about the connection itself
enum class AgentSlot : std::uint32_t {};  // would select one of several agents on a stream; always 0

struct Frame {
  RequestId request{};
  Message message;
  AgentSlot agent{};
};

constexpr std::size_t kMaxFrameBytes = std::size_t{16} << 20U;

std::string encode_frame(const Frame& frame);

// Decodes frames from bytes that may be split anywhere. After an error the stream is unusable.
class FrameDecoder {
 public:
  void feed(std::string_view bytes);
  Result<std::optional<Frame>> next();

 private:
  std::string buffer_;
  std::size_t consumed_ = 0;
};

}  // namespace starctl
