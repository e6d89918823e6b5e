#pragma once

#include <string>
#include <string_view>
#include <vector>

// Undoing what a terminal and a parallel shell do to a command's output.
namespace starctl {

// Without colour codes and other escapes, the fences of a ticket's code block, or an e-mail's quoting.
std::string without_escapes(std::string_view text);

// The text between each prompt and the next.
std::vector<std::string> outputs_between_prompts(std::string_view text);

struct HostText {
  std::string host;
  std::string text;
};

// By the prefixes of pdsh and clush, or the headings of dshbak and `clush -b`; empty where there are none.
std::vector<HostText> texts_by_host(std::string_view text);

}  // namespace starctl
