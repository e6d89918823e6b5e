#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "core/os/fd.h"
#include "core/protocol/frame.h"
#include "devices/command_result.h"
#include "devices/transport/options.h"

namespace starctl {

enum class AgentId : std::uint64_t {};

struct AgentRequest {
  Message message;
  Millis limit;
  std::function<void(Message)> on_reply;
  std::function<void(const Outcome&)> on_finished;
  bool counts_against_fanout = true;  // false for probes, since all hosts send at once
  bool is_background = false;         // `wait` runs its callbacks, but does not wait for it
};

// A TCP port of a machine, reached at the same address and through the same bastion as its SSH server.
struct Service {
  std::string host_name;
  std::string user;
  std::function<Result<Fd>()> connect;  // blocks; for a helper thread
};

// Reaches many machines at once from a few event-loop threads. It is used from one thread: work is queued, and
// `wait` then runs its callbacks on that thread. Every piece of work ends, at its deadline if need be.
// Destroying the pool closes every connection, which ends the agents.
class Pool {
 public:
  explicit Pool(PoolOptions options);
  ~Pool();

  const PoolOptions& options() const;

  // These report a bad SSH configuration or --agent file before any device is contacted.
  Outcome check_ssh_configuration();
  Outcome check_agent_files();

  // A script for `sh` may call `ask_password`, which exists if there is a password for sudo on that target.
  void run(const Target& target, Command command, std::function<void(CommandResult)> done);

  // Opens a shell in the background, so that scripts for `sh` need not wait for a login. Calling it again reopens a
  // lost shell.
  void keep_shell(const Target& target);

  // `lost` is called if the connection ends after `started` reported success.
  AgentId start_agent(const Target& target, std::function<void(const Outcome&)> started,
                      std::function<void(const Error&)> lost);
  void forget(AgentId agent);  // frees an agent that has ended; send it no more requests
  RequestId request(AgentId agent, AgentRequest request);
  void cancel(AgentId agent, RequestId request);

  // Returns true when no work is left, or false once interrupted. `tick` is called several times a second.
  bool wait(const std::function<void()>& tick = {});
  bool wait_for_background(const std::function<void()>& tick = {});
  // Like `wait`, but ignores interruption. It is for work that must not be left half done.
  void finish(const std::function<void()>& tick = {});

  Result<Service> service_of(const Target& target);
  // Runs blocking work on a helper thread, within the fan-out. It must end soon after `stop` is set.
  void offload(std::function<void(const std::atomic<bool>& stop)> work, std::function<void()> done);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace starctl
