#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "devices/transport/stream.h"

namespace starctl {

// Lets a script ask for sudo's password, so that a device whose sudo wants none is never sent it.
class PasswordPrompt {
 public:
  explicit PasswordPrompt(std::string password);

  // One command for a shell whose input stays open. Within it, `ask_password` sets `$password`.
  std::string command_for(std::string_view script) const;

  // If the output so far ends in the script's question, takes that out and answers it.
  void answer(std::string& output, Stream& stream) const;

 private:
  std::string password_;
  std::string question_;  // random, so that nothing which a command prints can pass for it
};

}  // namespace starctl
