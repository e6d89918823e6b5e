#pragma once

#include <yaml-cpp/emitter.h>

#include <string>
#include <string_view>
#include <vector>

// Helpers for YAML::Emitter. Use them for text that comes from a user or a device: by itself, the emitter leaves some
// text unquoted that does not read back the same, such as text with a carriage return.
namespace starctl {

// Emits a key, a value or a list item that parse_yaml reads back as the same text.
void emit_text(YAML::Emitter& out, std::string_view text);

// Emit "key: value" and "key: [a, b]" into the open map.
void emit_entry(YAML::Emitter& out, std::string_view key, std::string_view value);
void emit_list(YAML::Emitter& out, std::string_view key, const std::vector<std::string>& values);

// Returns what was emitted, with a final newline.
std::string yaml_document(const YAML::Emitter& out);

}  // namespace starctl
