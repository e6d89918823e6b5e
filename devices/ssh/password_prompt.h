#pragma once

#include <string>
#include <string_view>

#include "devices/transport/stream.h"

namespace starctl {

// Lets a script ask for the sudo password, so that the password is only sent to a device whose sudo needs it.
class PasswordPrompt {
 public:
  explicit PasswordPrompt(std::string password);

  // One command for a shell whose input stays open. Within it, `ask_password` sets `$password`.
  std::string command_for(std::string_view script) const;

  // If the output so far ends in the script's question, takes that out and answers it.
  void answer(std::string& output, Stream& stream) const;

 private:
  std::string password_;
  std::string question_;  // random, so that a command's output cannot imitate it
};

}  // namespace starctl
