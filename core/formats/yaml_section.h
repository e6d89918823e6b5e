#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "core/formats/mistakes.h"
#include "core/formats/yaml_tree.h"
#include "core/text.h"

namespace starctl {

// Reads one YAML map into typed values. An invalid value is reported to `mistakes` and returned as absent.
class YamlSection {
 public:
  // `what` names the map in messages, such as "a host". With no `keys`, any key is allowed.
  YamlSection(std::string_view file, const YamlNode& node, std::string_view what, const std::vector<std::string>& keys,
              Mistakes& mistakes);

  YamlSection section(const YamlNode& node, std::string_view what, const std::vector<std::string>& keys) const {
    return {file_, node, what, keys, mistakes_};
  }

  const YamlNode* find(std::string_view key) const;
  bool require(std::string_view key) const;
  void complain(const YamlNode& at, std::string_view cause) const { mistakes_.add(file_, at.line, cause); }
  void complain(std::string_view key, std::string_view cause) const;
  void expect_version(int supported) const;
  void refuse_blanks() const;  // reports keys without a value; use it if those would silently mean "all"

  std::optional<std::string> text(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;  // one value or a list of them
  std::span<const YamlNode> list(std::string_view key) const { return children(key, YamlNode::Kind::list); }
  std::span<const YamlNode> entries(std::string_view key) const { return children(key, YamlNode::Kind::map); }

  template <class T>
  std::optional<T> parsed(std::string_view key, Result<T> (*parse)(std::string_view)) const {
    const auto given = text(key);
    if (!given) return std::nullopt;
    auto value = parse(*given);
    if (value) return std::move(*value);
    complain(key, fmt::format("{}: {}", key, value.error().message));
    return std::nullopt;
  }

  template <std::integral T>
  std::optional<T> number(std::string_view key, T least, T most) const {
    const auto given = text(key);
    if (!given) return std::nullopt;
    if (const auto value = parse_number<T>(*given); value && *value >= least && *value <= most) return value;
    complain(key, fmt::format("{}: '{}' is not a whole number from {} to {}", key, *given, least, most));
    return std::nullopt;
  }

  template <NamedEnum E>
  std::optional<E> choice(std::string_view key, const std::vector<std::string>& allowed = all_names<E>()) const {
    const auto given = text(key);
    if (!given) return std::nullopt;
    if (std::ranges::count(allowed, lowercase(*given)) > 0) return parse_enum<E>(lowercase(*given));
    complain(key, fmt::format("{}: '{}' is not one of {}{}", key, *given, join(allowed, ", "),
                              did_you_mean(*given, allowed)));
    return std::nullopt;
  }

 private:
  std::span<const YamlNode> children(std::string_view key, YamlNode::Kind kind) const;

  std::string_view file_;
  const YamlNode& node_;
  std::string what_;
  Mistakes& mistakes_;
};

}  // namespace starctl
