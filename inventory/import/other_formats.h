#pragma once

#include <optional>
#include <string>
#include <string_view>

// Files that people give to `import`, but that it does not read. Each function returns the cause and what to do
// instead.
namespace starctl {

std::optional<std::string> unread_binary_format(std::string_view bytes);

// Use this only for text that is in no format that is read.
std::optional<std::string> unread_text_format(std::string_view text);

}  // namespace starctl
