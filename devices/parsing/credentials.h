#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "evidence/redacted.h"

// Finds credentials in other programs' output, by a value's name, its position in a command, or its format.
namespace starctl {

enum class TextKind : std::uint8_t {
  data,  // checks compare its values, which may be hashes, so random-looking strings are kept
  log,   // a string that looks random is also treated as a key
};

// Replaces each credential with kRedacted. JSON stays valid.
void remove_credentials(std::string& text, TextKind kind);

// Returns a redacted part of a long log line. A credential is found even if the cut splits it or its name.
std::string cut_without_credentials(std::string_view line, std::size_t from, std::size_t length);

}  // namespace starctl
