#pragma once

#include <string>
#include <string_view>

// Undoing what a terminal does to a command's output.
namespace starctl {

// Without colour codes and other escapes, the fences of a ticket's code block, or an e-mail's quoting.
std::string without_escapes(std::string_view text);

// Whether the line is a shell's prompt, with or without a command.
bool is_prompt(std::string_view whole);

}  // namespace starctl
