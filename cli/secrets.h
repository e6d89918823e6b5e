#pragma once

#include <optional>
#include <string>

#include "cli/command_line.h"

namespace starctl {

// One password's sources: a prompt, a file or the environment, in that order. It is never a flag's value, which
// other users could read in `ps`.
class PasswordFlags {
 public:
  // `kind` is "", "switch", "sudo" or "bmc".
  explicit PasswordFlags(const std::string& kind) : name_(kind.empty() ? "password" : kind + "-password") {}

  void add_to(CommandLine& command, const std::string& purpose);
  // Once for the process: a command may log in several times, and no source can be asked twice.
  Result<std::optional<std::string>> read() const;
  std::string to_repeat() const;

 private:
  std::string variable() const;
  Result<std::optional<std::string>> read_from_source() const;

  std::string name_;
  bool ask_ = false;
  std::string file_;
};

// Reads the variable and removes it, so that no helper program inherits it. Call it before any thread starts.
std::optional<std::string> take_from_environment(const std::string& variable);

// Empty without a terminal.
std::optional<std::string> ask_on_terminal(const std::string& prompt);

}  // namespace starctl
