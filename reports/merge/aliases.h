#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

namespace starctl {

// Replaces private words in any text, each always by the same alias, so that a reader can still follow the story.
class Aliases {
 public:
  // The first of a kind becomes "host0001".
  const std::string& of(const std::string& kind, std::string_view word);
  // The same, and it is also looked for in text.
  void hide(const std::string& kind, std::string_view word);

  // Also finds addresses, GUIDs, paths and other names' domains by their shapes.
  std::string in(std::string_view text);

 private:
  std::string with_known_words(std::string_view text) const;
  std::string with_host_sets(std::string_view text) const;

  std::map<std::string, std::unordered_map<std::string, std::string>> by_kind_;
  std::unordered_map<std::string, std::string> hidden_;  // by the word in lower case
  std::set<std::size_t, std::greater<>> lengths_;
};

}  // namespace starctl
