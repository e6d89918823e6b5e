#include "core/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <system_error>

namespace starctl {
namespace {

// Swapping two adjacent letters counts as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row.back();
}

// Leading zeros are dropped, so that gpu1 is nearer to gpu01 than to gpu11.
std::string without_case_or_padding(std::string_view name) {
  std::string out;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool starts_number = out.empty() || !is_digit(out.back());
    if (name[i] == '0' && starts_number && i + 1 < name.size() && is_digit(name[i + 1])) continue;
    out += name[i];
  }
  return lowercase(out);
}

}  // namespace

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text,
                             [](char letter) { return static_cast<unsigned char>(letter) < ' ' || letter == '\x7F'; });
}

std::size_t count_newlines(std::string_view text) {
  std::size_t count = 0;
  for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++count;
  return count;
}

std::string_view trim(std::string_view text) {
  const auto is_space = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowercase(std::string_view text) {
  std::string out(text);
  for (char& letter : out) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return out;
}

std::string uppercase(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return upper;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool equals_any(std::string_view text, Keys words) { return std::ranges::find(words, text) != words.end(); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (true) {
    const auto at = text.find(separator);
    parts.push_back(text.substr(0, at));
    if (at == std::string_view::npos) return parts;
    text.remove_prefix(at + 1);
  }
}

std::vector<std::string_view> split_lines(std::string_view text) {
  auto lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (auto& line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(" \t\r\n\v\f")));
  }
  return words;
}

std::string_view last_line(std::string_view text) {
  text = trim(text);
  return trim(text.substr(text.rfind('\n') + 1));
}

std::string base_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string dir_part(std::string_view path) { return std::string(path.substr(0, path.rfind('/') + 1)); }

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (auto at = text.find(from); !from.empty() && at != std::string_view::npos; at = text.find(from)) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

std::string with_separators(std::size_t number) {
  std::string digits = std::to_string(number);
  for (auto at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

std::string counted(std::size_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  return fmt::format("{} {}", with_separators(count),
                     plural.empty() ? fmt::format("{}s", singular) : std::string(plural));
}

bool matches_wildcard(std::string_view text, std::string_view pattern) {
  std::size_t t = 0;
  std::size_t p = 0;
  std::size_t star = std::string_view::npos;
  std::size_t resume = 0;
  while (t < text.size()) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      resume = t;
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == text[t])) {
      ++p;
      ++t;
    } else if (star != std::string_view::npos) {
      p = star + 1;
      t = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

std::optional<std::string> nearest_name(std::string_view given, const std::vector<std::string>& candidates) {
  const std::string wanted = without_case_or_padding(given);
  std::size_t best = std::clamp<std::size_t>(wanted.size() / 3, 1, 3) + 1;  // allows 1 to 3 edits
  std::optional<std::string> nearest;
  for (const auto& candidate : candidates) {
    const std::string plain = without_case_or_padding(candidate);
    if (std::max(plain.size(), wanted.size()) - std::min(plain.size(), wanted.size()) >= best) continue;
    if (const auto distance = edit_distance(wanted, plain); distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string did_you_mean(std::string_view given, const std::vector<std::string>& candidates) {
  const auto nearest = nearest_name(given, candidates);
  return nearest ? fmt::format("; did you mean '{}'?", *nearest) : "";
}

std::uint32_t name_hash(std::string_view name) {
  std::uint32_t hash = 2166136261U;
  for (const char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return hash;
}

std::string errno_text(int number) { return std::generic_category().message(number); }

bool natural_less(std::string_view a, std::string_view b) {
  const auto take_piece = [](std::string_view& text) {
    const auto piece = text.substr(0, is_digit(text.front()) ? text.find_first_not_of("0123456789") : 1);
    text.remove_prefix(piece.size());
    return piece;
  };
  while (!a.empty() && !b.empty()) {
    const auto left = take_piece(a);
    const auto right = take_piece(b);
    if (is_digit(left.front()) && is_digit(right.front()) && left.size() != right.size())
      return left.size() < right.size();
    if (left != right) return left < right;
  }
  return a.size() < b.size();
}

}  // namespace starctl
