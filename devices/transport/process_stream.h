#pragma once

#include <optional>

#include "core/os/child_process.h"
#include "devices/transport/event_loop.h"
#include "devices/transport/stream.h"

namespace starctl {

// A program on this machine.
class ProcessStream : public Stream {
 public:
  ProcessStream(EventLoop& loop, const std::vector<std::string>& arguments, const SpawnOptions& options,
                Listener& listener);
  ~ProcessStream() override;

  void write(std::string_view bytes) override;
  void close_input() override;
  Error stalled(Millis waited) const override;

 private:
  void flush_input();
  void read_some(Pipe pipe);
  void await_exit();

  EventLoop& loop_;
  Listener& listener_;
  ChildProcess child_;
  std::string unsent_;
  bool input_ends_ = false;
  EventLoop::Timer timer_;
  std::optional<EventLoop::Watch> input_watch_;
  std::optional<EventLoop::Watch> output_watch_;
  std::optional<EventLoop::Watch> errors_watch_;
};

}  // namespace starctl
