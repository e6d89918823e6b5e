#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "agent/call.h"
#include "agent/group.h"
#include "agent/probe_receiver.h"
#include "core/protocol/frame.h"

namespace starctl::agent {

// Serves the protocol on stdin and `output`, with a thread for each request.
class Server {
 public:
  explicit Server(int output) : output_(output) {}

  // Returns the exit status once the controller has gone or fallen silent, and the requests have stopped.
  int serve();

 private:
  bool read_until_closed();
  bool dispatch(Frame frame);
  void start(RequestId id, Message request);
  Outcome perform(const Message& request, const std::shared_ptr<Call>& call);
  void send(RequestId id, Message message);
  void send_heartbeats();
  Settings settings();
  std::optional<std::string> sudo_password(Clock::time_point deadline);

  int output_;
  std::mutex output_mutex_;

  std::mutex mutex_;
  std::condition_variable settings_changed_;
  std::condition_variable call_ended_;
  Settings settings_{.heartbeat = Millis(1000), .silence_limit = Millis(60'000)};
  std::map<RequestId, std::shared_ptr<Call>> calls_;
  std::once_flag password_requested_;
  std::condition_variable password_arrived_;
  std::optional<PasswordReply> password_;

  ProbeReceiver receiver_;
  Rendezvous rendezvous_;
};

}  // namespace starctl::agent
