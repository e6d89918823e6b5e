#pragma once

#include "devices/transport/event_loop.h"
#include "devices/transport/stream.h"

namespace starctl {

// Work on one stream, with a deadline. It lives on the stream's event loop, and ends exactly once.
class Job : protected Stream::Listener {
 public:
  bool has_ended() const { return ended_; }

 protected:
  Job(EventLoop& loop, Millis timeout) : timeout_(timeout), deadline_(loop) {}

  void open(const StreamOpener& opener) {
    stream_ = opener(*this);
    deadline_.after(timeout_, [this] { end(stream_->stalled(timeout_)); });
  }

  void end(const Result<int>& outcome) {
    if (std::exchange(ended_, true)) return;
    deadline_.cancel();
    on_end(outcome);
  }

  virtual void on_end(const Result<int>& outcome) = 0;
  void on_closed(const Result<int>& exit_status) override { end(exit_status); }

  Millis timeout_;
  EventLoop::Timer deadline_;
  std::unique_ptr<Stream> stream_;
  bool ended_ = false;
};

}  // namespace starctl
