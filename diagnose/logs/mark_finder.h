#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace starctl {

// Finds any of many fixed texts. It looks at one group of four bytes in each four, which is several times as fast as
// a regular expression's automaton; a mark must be long enough to hold such a group wherever it starts.
class MarkFinder {
 public:
  static constexpr std::size_t kShortestMark = 7;

  struct Hit {
    std::size_t at;
    std::size_t mark;
  };

  // Returns its number; the same text has the same.
  std::size_t add(const std::string& mark);
  std::optional<Hit> find(std::string_view text, std::size_t from) const;
  std::vector<std::size_t> all_in(std::string_view text) const;

 private:
  template <class Visit>
  void scan(std::string_view text, std::size_t from, const Visit& goes_on) const;

  std::vector<std::string> marks_;
  std::vector<std::uint8_t> may_match_ = std::vector<std::uint8_t>(1U << 16U);  // by a group's hash
  std::unordered_multimap<std::uint32_t, Hit> places_;                          // of each group within its mark
};

}  // namespace starctl
