#include "reports/merge/safe_text.h"

#include <re2/re2.h>

#include <unordered_set>
#include <vector>

#include "core/text.h"
#include "evidence/redacted.h"

namespace starctl {

namespace embedded {
std::string_view own_phrases();
}

namespace {

constexpr const char* kPciAddress = R"((?:[\da-f]{4,8}:)?[\da-f]{2}:[\da-f]{2}\.\d|[\da-f]{4}:[\da-f]{2}:[\da-f]{2})";

// Dots and dashes inside a word are part of it, so that a domain name is kept or redacted as a whole.
std::vector<std::string_view> words_in_text(std::string_view text) {
  static const RE2 word(fmt::format(R"(((?i:{})\b|[\w\x80-\xFF]+(?:[.@+-]+[\w\x80-\xFF]+)*))", kPciAddress),
                        RE2::Latin1);
  std::vector<std::string_view> words;
  re2::StringPiece rest(text.data(), text.size());
  for (re2::StringPiece found; RE2::FindAndConsume(&rest, word, &found);)
    words.emplace_back(found.data(), found.size());
  return words;
}

// Ignores case and a plural "s", because messages are capitalised and pluralised at run time.
std::string plain_form(std::string_view word) {
  return lowercase(word.substr(0, word.size() - (word.size() > 1 && word.ends_with('s') ? 1 : 0)));
}

std::string pair_of(std::string_view first, std::string_view second) {
  return fmt::format("{} {}", plain_form(first), plain_form(second));
}

// Lists the adjacent word pairs in starctl's phrases, and the words that are a whole phrase or contain an underscore.
std::unordered_set<std::string> own_words_and_pairs() {
  std::unordered_set<std::string> known;
  for (const auto phrase : split_lines(embedded::own_phrases())) {
    const auto words = words_in_text(phrase);
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words.size() == 1 || contains(words[i], "_")) known.insert(plain_form(words[i]));
      if (i > 0) known.insert(pair_of(words[i - 1], words[i]));
    }
  }
  return known;
}

bool is_alias_or_hardware(std::string_view word) {
  static const RE2 shape(fmt::format("(?:host|leaf|spine|core|cluster|run|rack|label|serial|name|address|path)\\d{{4,6}"
                                     "}|(?i:{})|(?:mlx[45]_(?:bond_)?|bnxt_re|rxe|eth|ib|bond|swp|Ethernet|GPU|NIC|NV|"
                                     "CPU|mc)\\d{{1,3}}|(?:en|ib)(?:[a-z]{{1,2}}\\d{{1,3}}){{1,4}}|[SDQFEHNX]DR",
                                     kPciAddress),
                         RE2::Latin1);
  return RE2::FullMatch({word.data(), word.size()}, shape);
}

// A vendor's support needs these: the names of standard exceptions, and the fields of a failed RDMA completion.
bool is_a_standard_term(std::string_view word) {
  static const RE2 term(
      "(?:Runtime|Value|Type|Key|Index|Attribute|Assertion|Import|ModuleNotFound|FileNotFound|Permission|OS|Timeout|"
      "Memory|OutOfMemory|Connection|ConnectionReset|DistBackend|DistNetwork|DistStore|ChildFailed)Error|"
      "opcode|len|vendor|err|errno",
      RE2::Latin1);
  return RE2::FullMatch({word.data(), word.size()}, term);
}

// Matches only numbers that are too short to be a key or an account number.
bool is_short_number(std::string_view word) {
  static const RE2 shape(
      R"(x?\d{1,7}(?:\.\d{1,6})?(?:e[-+]?\d{1,3}|-\d{1,6})?(?:[KMGT]i?B?|[mnu]?s|[hmdxWXZ]|st|nd|rd|th)?|)"
      R"(\d{1,3}\.\d{1,3}\.\d{1,4}|\d{4}-\d\d-\d\d(?:T\d\d)?|0x[\da-fA-F]{1,8})",
      RE2::Latin1);
  return RE2::FullMatch({word.data(), word.size()}, shape);
}

enum class WordClass : std::uint8_t { safe, lone_word, figure, unknown };

// A number or common word after an unknown word may be private too, so it is redacted. So is a number before one.
void extend_unknown_words(std::vector<WordClass>& words) {
  using enum WordClass;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == unknown && words[i] != safe) words[i] = unknown;
  }
  for (std::size_t i = words.size(); i-- > 1;) {
    if (words[i] == unknown && words[i - 1] == figure) words[i - 1] = unknown;
  }
}

}  // namespace

void SafeText::allow(std::string_view name) {
  for (const auto word : words_in_text(name)) {
    if (is_short_number(word)) continue;
    allowed_.emplace(word);
    allowed_.emplace(word.substr(0, word.find_last_not_of("0123456789") + 1));  // as in rail[0-7]
  }
}

std::string SafeText::of(std::string_view text) const {
  using enum WordClass;
  static const auto own = own_words_and_pairs();
  const auto words = words_in_text(text);
  const auto class_of = [&](std::size_t i) {
    if ((i > 0 && own.contains(pair_of(words[i - 1], words[i]))) ||
        (i + 1 < words.size() && own.contains(pair_of(words[i], words[i + 1]))) || allowed_.contains(words[i]) ||
        is_alias_or_hardware(words[i]) || is_a_standard_term(words[i]))
      return safe;
    if (is_short_number(words[i])) return figure;
    return own.contains(plain_form(words[i])) ? lone_word : unknown;
  };
  std::vector<WordClass> classes(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) classes[i] = class_of(i);
  extend_unknown_words(classes);

  std::string out;
  const char* done = text.data();
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (classes[i] != unknown) continue;
    if (i == 0 || classes[i - 1] != unknown) out.append(done, words[i].data()).append(kRedacted);
    done = words[i].data() + words[i].size();
  }
  return out.append(done, text.data() + text.size());
}

}  // namespace starctl
