#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

namespace starctl {

// Replaces private words in text. A word always gets the same alias, so that a reader can still follow the report.
class Aliases {
 public:
  // Returns the word's alias. The first word of the kind "host" becomes "host0001".
  const std::string& of(const std::string& kind, std::string_view word);
  // Assigns an alias, and makes in() replace the word.
  void hide(const std::string& kind, std::string_view word);

  // Replaces hidden words, and anything that looks like an address, a GUID, a path or a domain.
  std::string in(std::string_view text);

 private:
  std::string with_known_words(std::string_view text) const;
  std::string with_host_sets(std::string_view text) const;

  std::map<std::string, std::unordered_map<std::string, std::string>> by_kind_;
  std::unordered_map<std::string, std::string> hidden_;  // by the word in lower case
  std::set<std::size_t, std::greater<>> lengths_;        // of the hidden words, longest first
};

}  // namespace starctl
