#pragma once

#include <map>

#include "core/protocol/frame.h"
#include "devices/transport/bootstrap.h"
#include "devices/transport/job.h"

namespace starctl {

// The controller's end of one agent's connection: bootstrap, handshake, heartbeats, and requests with deadlines.
class AgentJob : public Job {
 public:
  struct Events {
    std::function<void()> ready;
    // Every request that `send` took ends in exactly one Finished, whatever happens to the connection.
    std::function<void(RequestId, Message)> message;
    std::function<void(const Error&)> ended;
  };

  AgentJob(EventLoop& loop, const StreamOpener& opener, const std::vector<AgentImage>& images, Millis timeout,
           Millis silence, std::optional<std::string> sudo_password, Events events);

  void send(RequestId id, Message request, Millis limit);
  void cancel(RequestId id);

 private:
  void on_started() override;
  void on_output(Pipe pipe, std::string_view bytes) override;
  void on_end(const Result<int>& outcome) override;
  void on_frame(Frame frame);
  void beat();
  Millis heartbeat_interval() const;

  EventLoop& loop_;
  Millis silence_;  // after this long without a byte, the connection counts as lost
  std::optional<std::string> sudo_password_;
  Events events_;
  Bootstrap bootstrap_;
  bool is_bootstrapped_ = false;
  bool has_handshake_ = false;
  FrameDecoder decoder_;
  std::string errors_;
  Clock::time_point last_heard_;
  std::size_t bytes_since_request_ = 0;
  EventLoop::Timer heartbeat_;
  std::map<RequestId, EventLoop::Timer> requests_;
};

}  // namespace starctl
