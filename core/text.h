#pragma once

#include <fmt/format.h>  // for every message

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace starctl {

using Keys = std::initializer_list<std::string_view>;

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool has_control_character(std::string_view text);
std::size_t count_newlines(std::string_view text);

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string uppercase(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool equals_any(std::string_view text, Keys words);
std::vector<std::string_view> split(std::string_view text, char separator);
std::vector<std::string_view> split_lines(std::string_view text);
std::vector<std::string_view> split_words(std::string_view text);
std::string_view last_line(std::string_view text);
// For "a/b/c", these return "c" and "a/b/".
std::string base_name(std::string_view path);
std::string dir_part(std::string_view path);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// "1 host", "12,288 cables".
std::string counted(std::size_t count, std::string_view singular, std::string_view plural = {});
std::string with_separators(std::size_t number);

// Shell-style `*` and `?`.
bool matches_wildcard(std::string_view text, std::string_view pattern);

// Finds the candidate that `given` is probably a misspelling of. did_you_mean returns "; did you mean 'x'?", or "".
std::optional<std::string> nearest_name(std::string_view given, const std::vector<std::string>& candidates);
std::string did_you_mean(std::string_view given, const std::vector<std::string>& candidates);

// Compares numbers by value: Ethernet8 sorts before Ethernet12.
bool natural_less(std::string_view a, std::string_view b);

// A hash (FNV-1a) that is the same on every machine and in every release.
std::uint32_t name_hash(std::string_view name);

std::string errno_text(int number);

// The whole text must be the number. Integers may be given a base.
template <class T>
std::optional<T> parse_number(std::string_view text, auto... base) {
  T value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base...);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

}  // namespace starctl
