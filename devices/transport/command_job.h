#pragma once

#include "devices/command_result.h"
#include "devices/ssh/password_prompt.h"
#include "devices/transport/job.h"
#include "devices/transport/options.h"

namespace starctl {

class CommandJob : public Job {
 public:
  CommandJob(EventLoop& loop, const StreamOpener& opener, const Command& command, Millis timeout,
             const std::optional<std::string>& sudo_password, std::function<void(CommandResult)> done);

 private:
  void on_started() override;
  void on_output(Pipe pipe, std::string_view bytes) override;
  void on_end(const Result<int>& outcome) override;

  Bytes max_output_;
  std::function<void(CommandResult)> done_;
  CommandResult result_;
  std::optional<PasswordPrompt> prompt_;
};

Error command_timed_out(Millis limit);
Error command_printed_too_much(Bytes limit);

}  // namespace starctl
