#include "core/formats/yaml_editor.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <span>

#include "core/formats/yaml_writer.h"
#include "core/text.h"

namespace starctl {
namespace {

struct TextSplice {
  std::size_t at = 0;
  std::size_t removed = 0;
  std::string inserted;
};

std::string yaml_scalar(const std::string& text) {
  YAML::Emitter out;
  emit_text(out, text);
  return out.c_str();
}

// The entry on one line, for a map in braces, or else on indented lines.
std::string entry_text(const YamlEdit& edit, std::optional<std::size_t> indent) {
  const std::string start = fmt::format("{}{}:", std::string(indent.value_or(0), ' '), yaml_scalar(edit.key));
  if (const auto* scalar = std::get_if<std::string>(&edit.value))
    return fmt::format("{} {}", start, yaml_scalar(*scalar));
  std::vector<std::string> entries;
  for (const auto& [key, value] : std::get<YamlEdit::Entries>(edit.value))
    entries.push_back(entry_text({{}, key, value}, indent ? std::optional(*indent + 2) : std::nullopt));
  return indent ? fmt::format("{}\n{}", start, join(entries, "\n"))
                : fmt::format("{} {{{}}}", start, join(entries, ", "));
}

// A new entry goes after the last entry that fits on one line, since yaml-cpp does not tell where a value ends.
TextSplice insertion(const std::string& text, const YAML::Node& map, const YamlEdit& edit) {
  YAML::Mark key = map.Mark();
  const bool is_flow = map.Style() == YAML::EmitterStyle::Flow;
  for (const auto& entry : map) {
    if (is_flow || (entry.second.IsScalar() && entry.second.Mark().line == entry.first.Mark().line))
      key = entry.first.Mark();
  }
  const auto at = static_cast<std::size_t>(key.pos);
  if (is_flow) return {map.size() == 0 ? at + 1 : at, 0, entry_text(edit, std::nullopt) + ", "};
  return {std::min(text.find('\n', at), text.size()), 0, "\n" + entry_text(edit, key.column)};
}

void add_splices(const std::string& text, const YAML::Node& map, const YamlEdit& edit,
                 std::vector<TextSplice>& splices) {
  const YAML::Node present = map[edit.key];
  if (!present) return splices.push_back(insertion(text, map, edit));
  if (const auto* scalar = std::get_if<std::string>(&edit.value)) {
    const auto at = static_cast<std::size_t>(present.Mark().pos);
    const std::size_t quotes = contains("'\"", text.substr(at, 1)) ? 2 : 0;
    return splices.push_back({at, present.as<std::string>().size() + quotes, yaml_scalar(*scalar)});
  }
  for (const auto& [key, value] : std::get<YamlEdit::Entries>(edit.value))
    add_splices(text, present, {{}, key, value}, splices);
}

YAML::Node node_at(const YAML::Node& node, std::span<const YamlEdit::Step> path) {
  if (path.empty()) return node;
  return node_at(std::visit([&](const auto& step) { return node[step]; }, path.front()), path.subspan(1));
}

}  // namespace

Result<std::string> edit_yaml(const std::string& text, const std::vector<YamlEdit>& edits) {
  std::vector<TextSplice> splices;
  try {
    const YAML::Node root = YAML::Load(text);
    for (const YamlEdit& edit : edits) add_splices(text, node_at(root, edit.path), edit, splices);
  } catch (const YAML::Exception& failure) {
    return Error{failure.msg};
  }
  std::ranges::stable_sort(splices, {}, &TextSplice::at);
  std::string edited;
  std::size_t copied = 0;
  for (const TextSplice& splice : splices) {
    if (splice.at < copied) return Error{"two edits overlap"};
    edited += text.substr(copied, splice.at - copied) + splice.inserted;
    copied = std::min(splice.at + splice.removed, text.size());
  }
  return edited + text.substr(copied);
}

}  // namespace starctl
