#include "diagnose/logs/mark_finder.h"

#include <algorithm>
#include <cstring>

#include "core/text.h"

namespace starctl {

namespace {

constexpr std::size_t kGroupBytes = 4;

// What fills most of a log. A mark is known by the part that least resembles it.
constexpr std::string_view kOrdinaryText =
    " NCCL INFO Channel 00/0 : 1[1] -> 2[0] [send] [receive] via NET/IB/1/GDRDMA P2P/CUMEM comm 0x rank Connected all "
    "rings trees Trees [rank0]: step loss grad_norm iteration elapsed time per learning rate samples tokens memory   ";

std::uint32_t group_at(std::string_view text, std::size_t at) {
  std::uint32_t group = 0;
  std::memcpy(&group, text.data() + at, kGroupBytes);
  return group;
}

std::size_t hash_of_group(std::uint32_t group) { return (group * 2654435761U) >> 16U; }

std::size_t rarest_window(std::string_view mark) {
  std::pair<int, std::size_t> best{kGroupBytes + 1, 0};
  for (std::size_t start = 0; start + MarkFinder::kShortestMark <= mark.size(); ++start) {
    int ordinary = 0;
    for (std::size_t i = 0; i < kGroupBytes; ++i)
      ordinary += contains(kOrdinaryText, mark.substr(start + i, kGroupBytes)) ? 1 : 0;
    best = std::min(best, {ordinary, start});
  }
  return best.second;
}

}  // namespace

std::size_t MarkFinder::add(const std::string& mark) {
  const auto number = static_cast<std::size_t>(std::find(marks_.begin(), marks_.end(), mark) - marks_.begin());
  if (number < marks_.size()) return number;
  marks_.push_back(mark);
  const std::size_t window = rarest_window(mark);
  for (std::size_t at = window; at < window + kGroupBytes; ++at) {
    may_match_[hash_of_group(group_at(mark, at))] = 1;
    places_.emplace(group_at(mark, at), Hit{at, number});
  }
  return number;
}

template <class Visit>
void MarkFinder::scan(std::string_view text, std::size_t from, const Visit& goes_on) const {
  const std::uint8_t* may_match = may_match_.data();
  for (std::size_t at = from; at + kGroupBytes <= text.size(); at += kGroupBytes) {
    if (may_match[hash_of_group(group_at(text, at))] == 0) continue;
    for (auto [place, end] = places_.equal_range(group_at(text, at)); place != end; ++place) {
      const auto [offset, mark] = place->second;
      if (at >= from + offset && text.substr(at - offset).starts_with(marks_[mark]) && !goes_on(Hit{at - offset, mark}))
        return;
    }
  }
}

std::optional<MarkFinder::Hit> MarkFinder::find(std::string_view text, std::size_t from) const {
  std::optional<Hit> first;
  scan(text, from, [&](Hit hit) {
    first = hit;
    return false;
  });
  return first;
}

std::vector<std::size_t> MarkFinder::all_in(std::string_view text) const {
  std::vector<std::size_t> marks;
  scan(text, 0, [&](Hit hit) {
    marks.push_back(hit.mark);
    return true;
  });
  return marks;
}

}  // namespace starctl
