#pragma once

#include <string>
#include <string_view>

// Keeps other people's text as text, wherever it goes next.
namespace starctl {

bool is_shell_safe(std::string_view word);
std::string shell_quote(std::string_view word);

// Shows control characters and invalid UTF-8 as \xNN, so that a host cannot drive the user's terminal.
std::string printable(std::string_view text);

// Printable, and text in HTML or XML, between tags or in quotes.
std::string markup_text(std::string_view text);
std::string markdown_text(std::string_view text);

// For a name inside DEVICE:PORT or a path.
std::string percent_encode(std::string_view name);
std::string percent_decode(std::string_view text);

// The same for one part of a path, which is never hidden.
std::string file_name_for(std::string_view name);

bool is_utf8(std::string_view text);
std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view hex);

}  // namespace starctl
