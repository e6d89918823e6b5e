#pragma once

#include "devices/command_result.h"
#include "devices/transport/job.h"
#include "devices/transport/options.h"

namespace starctl {

// Lets a script ask for the sudo password, so that the password is only sent to a device whose sudo needs it.
class PasswordPrompt {
 public:
  explicit PasswordPrompt(std::string password);

  // One command for a shell whose input stays open. Within it, `ask_password` sets `$password`.
  std::string command_for(std::string_view script) const;

  // If the output ends with the script's request for the password, removes the request and sends the password.
  void answer(std::string& output, Stream& stream) const;

 private:
  std::string password_;
  std::string question_;  // random, so that a command's output cannot imitate it
};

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
