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

// A shell that stays logged in and runs one script after another. A script that times out ends the shell.
class ShellJob : public Job {
 public:
  struct Events {
    std::function<void()> ready;
    std::function<void()> ended;
  };

  ShellJob(EventLoop& loop, const StreamOpener& opener, Millis timeout, const std::optional<std::string>& sudo_password,
           Events events);

  void run(const Command& command, std::function<void(CommandResult)> done);

 private:
  void on_started() override;
  void on_output(Pipe pipe, std::string_view bytes) override;
  void on_end(const Result<int>& outcome) override;

  Events events_;
  std::string end_mark_;
  Bytes max_output_{};
  std::function<void(CommandResult)> done_;
  CommandResult result_;
  std::optional<PasswordPrompt> prompt_;
};

}  // namespace starctl
