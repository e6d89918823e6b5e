#include "devices/ssh/password_prompt.h"

#include "core/escape.h"
#include "core/os/random.h"
#include "core/text.h"

namespace starctl {

PasswordPrompt::PasswordPrompt(std::string password)
    : password_(std::move(password)), question_(fmt::format("@starctl-password-{}\n", to_hex(random_bytes(8)))) {}

// The shell has read the whole command before it runs any of it, so the next thing on its input is the answer.
std::string PasswordPrompt::command_for(std::string_view script) const {
  return fmt::format(
      "(ask_password() {{ printf %s {} >&8 && IFS= read -r password <&7; }}; eval {}) 7<&0 8>&1 </dev/null",
      shell_quote(question_), shell_quote(script));
}

void PasswordPrompt::answer(std::string& output, Stream& stream) const {
  if (!output.ends_with(question_)) return;
  output.resize(output.size() - question_.size());
  stream.write_secret(password_ + "\n");
}

}  // namespace starctl
