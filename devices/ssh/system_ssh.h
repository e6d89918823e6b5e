#pragma once

#include <optional>

#include "core/os/child_process.h"
#include "devices/transport/event_loop.h"
#include "devices/transport/options.h"
#include "devices/transport/stream.h"

// --via ssh: the system's own client.
namespace starctl {

struct SshInvocation {
  std::vector<std::string> arguments;
  SpawnOptions options;
};

Result<SshInvocation> system_ssh_invocation(const PoolOptions& options, const Target& target,
                                            const std::string& command);
std::unique_ptr<Stream> open_system_ssh(EventLoop& loop, const SshInvocation& invocation, Stream::Listener& listener);

// ssh takes a password only from a helper program, and starctl serves as that. If this process is such a helper,
// answers the prompt and returns the exit status.
std::optional<int> serve_as_askpass(std::string_view prompt);

}  // namespace starctl
