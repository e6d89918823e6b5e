#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/result.h"

namespace starctl {

// One key to set in a map of a YAML document. Its value is a scalar, or else entries for the map under that key.
struct YamlEdit {
  using Step = std::variant<std::string, std::size_t>;  // a map's key, or a list's index
  using Entries = std::vector<std::pair<std::string, std::string>>;

  std::vector<Step> path;  // to the map
  std::string key;
  std::variant<std::string, Entries> value;
};

// Makes the edits in the text, and keeps its comments and layout. An alias or an unusual layout can lead an edit
// astray, so the caller must read the result back.
Result<std::string> edit_yaml(const std::string& text, const std::vector<YamlEdit>& edits);

}  // namespace starctl
