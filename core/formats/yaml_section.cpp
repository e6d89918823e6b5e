#include "core/formats/yaml_section.h"

namespace starctl {

using Kind = YamlNode::Kind;

YamlSection::YamlSection(std::string_view file, const YamlNode& node, std::string_view what,
                         const std::vector<std::string>& keys, Mistakes& mistakes)
    : file_(file), node_(node), what_(what), mistakes_(mistakes) {
  if (node.kind != Kind::map) {
    complain(node, fmt::format("{} must be a map of 'key: value' lines{}", what,
                               keys.empty() ? "" : fmt::format(", such as '{}: ...'", keys[0])));
    return;
  }
  for (const YamlNode& entry : node.children) {
    // Keys that start with x- belong to the user, for example to define anchors.
    if (keys.empty() || entry.key.starts_with("x-") || std::ranges::count(keys, entry.key) > 0) continue;
    const std::string hint = did_you_mean(entry.key, keys);
    complain(entry, fmt::format("{} has no key '{}'{}", what, entry.key,
                                hint.empty() ? "; its keys are " + join(keys, ", ") : hint));
  }
}

const YamlNode* YamlSection::find(std::string_view key) const {
  if (node_.kind != Kind::map) return nullptr;
  const auto entry = std::ranges::find(node_.children, key, &YamlNode::key);
  return entry == node_.children.end() || entry->kind == Kind::nothing ? nullptr : &*entry;
}

bool YamlSection::require(std::string_view key) const {
  if (find(key) == nullptr && node_.kind == Kind::map) complain(node_, fmt::format("{} needs '{}'", what_, key));
  return find(key) != nullptr;
}

void YamlSection::complain(std::string_view key, std::string_view cause) const {
  const YamlNode* entry = find(key);
  complain(entry != nullptr ? *entry : node_, cause);
}

void YamlSection::refuse_blanks() const {
  for (const YamlNode& entry : node_.children) {
    if (entry.kind == Kind::nothing || (entry.kind == Kind::scalar && trim(entry.text).empty()))
      complain(entry, fmt::format("'{}' is empty", entry.key));
  }
}

void YamlSection::expect_version(int supported) const {
  const auto version = require("version") ? number("version", 1, 1'000'000) : std::nullopt;
  if (version && *version > supported) {
    complain("version",
             fmt::format("version {} needs a newer starctl; this one reads version {}", *version, supported));
  }
}

std::optional<std::string> YamlSection::text(std::string_view key) const {
  const YamlNode* entry = find(key);
  if (entry == nullptr) return std::nullopt;
  if (entry->kind == Kind::scalar) return std::string(trim(entry->text));
  complain(*entry, fmt::format("'{}' must be a single value", key));
  return std::nullopt;
}

std::vector<std::string> YamlSection::texts(std::string_view key) const {
  const YamlNode* entry = find(key);
  if (entry == nullptr) return {};
  std::vector<std::string> values;
  for (const YamlNode& item : entry->kind == Kind::list ? std::span(entry->children) : std::span(entry, 1)) {
    if (item.kind == Kind::scalar) {
      values.emplace_back(trim(item.text));
    } else {
      complain(item, fmt::format("'{}' must be a value or a list of values", key));
    }
  }
  return values;
}

std::span<const YamlNode> YamlSection::children(std::string_view key, Kind kind) const {
  const YamlNode* entry = find(key);
  if (entry == nullptr) return {};
  if (entry->kind == kind) return entry->children;
  complain(*entry,
           fmt::format("'{}' must be {}", key,
                       kind == Kind::list ? "a list, each item starting with '- '" : "a map of 'key: value' lines"));
  return {};
}

}  // namespace starctl
