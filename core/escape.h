#pragma once

#include <string>
#include <string_view>

// Escaping of untrusted text for shells, terminals, markup and paths.
namespace starctl {

bool is_shell_safe(std::string_view word);
std::string shell_quote(std::string_view word);

// Shows control characters and invalid UTF-8 as \xNN, so that a host cannot drive the user's terminal.
std::string printable(std::string_view text);

// Like printable(), and also escaped for HTML or XML text and attribute values.
std::string markup_text(std::string_view text);
std::string markdown_text(std::string_view text);

// Encodes a name for use in DEVICE:PORT or in a path.
std::string percent_encode(std::string_view name);
std::string percent_decode(std::string_view text);

// Encodes a name as one path component that does not start with a dot.
std::string file_name_for(std::string_view name);

bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);
std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view hex);

}  // namespace starctl
