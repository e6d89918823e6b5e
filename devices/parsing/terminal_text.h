#pragma once

#include <string>
#include <string_view>

namespace starctl {

// Removes colour codes and other terminal escapes, the fences of a Markdown code block, and e-mail quoting.
std::string without_escapes(std::string_view text);

// Whether the line is a shell's prompt, with or without a command.
bool is_prompt(std::string_view whole);

}  // namespace starctl
