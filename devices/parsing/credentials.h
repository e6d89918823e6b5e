#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "evidence/redacted.h"

// Finds credentials in other programs' text: by the name that a value has, by where it stands, and by its shape.
namespace starctl {

enum class TextKind : std::uint8_t {
  data,  // checks compare its values, which may be hashes
  log,   // a string that looks random is taken for a key, too
};

// Replaces each with kRedacted. JSON stays valid.
void remove_credentials(std::string& text, TextKind kind);

// A part of a long line of a log. A credential is found even if the cut goes through it, or through its name.
std::string cut_without_credentials(std::string_view line, std::size_t from, std::size_t length);

}  // namespace starctl
