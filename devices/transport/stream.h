#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "core/result.h"
#include "core/units.h"

namespace starctl {

enum class Pipe { out, err };

// One command on one machine, however it is reached. It lives on one event loop, and destroying it ends the command.
class Stream {
 public:
  // A stream never calls its listener from inside one of its own methods. A listener must not destroy the stream.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_started() = 0;
    virtual void on_output(Pipe pipe, std::string_view bytes) = 0;
    virtual void on_closed(const Result<int>& exit_status) = 0;  // the last call
  };

  virtual ~Stream() = default;
  virtual void write(std::string_view bytes) = 0;
  // For bytes that no other machine may see. Later writes can overtake them.
  virtual void write_secret(std::string_view bytes) { write(bytes); }
  virtual void close_input() = 0;

  // What to report if the time runs out before `on_started`.
  virtual Error stalled(Millis waited) const = 0;
};

// Keeps only the end of a program's stderr, because the reason for a failure comes last.
inline void keep_tail(std::string& kept, std::string_view more) {
  constexpr std::size_t kMostKept = 4096;
  kept += more;
  kept.erase(0, kept.size() - std::min(kept.size(), kMostKept));
}

using StreamOpener = std::function<std::unique_ptr<Stream>(Stream::Listener&)>;

}  // namespace starctl
