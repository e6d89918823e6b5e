#include "core/formats/yaml_writer.h"

#include <cctype>

#include "core/escape.h"

namespace starctl {

void emit_text(YAML::Emitter& out, std::string_view text) {
  const bool is_plain = is_shell_safe(text) && std::isalnum(text.front()) != 0 && !text.ends_with(':');
  if (!is_plain) out << YAML::DoubleQuoted;
  out << std::string(text);
}

void emit_entry(YAML::Emitter& out, std::string_view key, std::string_view value) {
  emit_text(out, key);
  emit_text(out, value);
}

void emit_list(YAML::Emitter& out, std::string_view key, const std::vector<std::string>& values) {
  emit_text(out, key);
  out << YAML::Flow << YAML::BeginSeq;
  for (const auto& value : values) emit_text(out, value);
  out << YAML::EndSeq;
}

std::string yaml_document(const YAML::Emitter& out) { return std::string(out.c_str(), out.size()) + '\n'; }

}  // namespace starctl
