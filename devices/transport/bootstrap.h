#pragma once

#include <optional>
#include <string>
#include <vector>

#include "devices/transport/agent_image.h"
#include "devices/transport/stream.h"

namespace starctl {

// Returns bootstrap.sh as a command for any login shell. An empty directory means the default ones.
std::string bootstrap_command(const std::string& dir);

// The controller's side of bootstrap.sh, up to the agent's greeting. Lines printed by login scripts are ignored.
class Bootstrap {
 public:
  explicit Bootstrap(const std::vector<AgentImage>& images) : images_(images) {}

  // Once the agent has greeted, returns the bytes that followed.
  Result<std::optional<std::string>> feed(std::string_view bytes, Stream& stream);

  // Why the stream may have ended without an agent.
  Error failure(int exit_status, std::string_view errors) const;
  bool has_started() const { return image_ != nullptr; }

 private:
  Outcome on_line(std::string_view line, Stream& stream);

  const std::vector<AgentImage>& images_;
  const AgentImage* image_ = nullptr;
  std::string partial_line_;
  std::string last_login_line_;
  std::size_t received_ = 0;
  int copies_sent_ = 0;
  std::vector<std::string> unusable_directories_;
};

}  // namespace starctl
