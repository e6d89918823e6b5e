#include "reports/merge/aliases.h"

#include <re2/re2.h>

#include <cctype>

#include "core/escape.h"
#include "core/host_set.h"
#include "core/text.h"

namespace starctl {
namespace {

bool is_inside_a_word(std::string_view text, std::size_t at) {
  return at > 0 && at < text.size() && std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0 &&
         std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

// Replaces the text that the pattern's one capture group matches.
std::string with_each_match(std::string_view text, const RE2& shape,
                            const std::function<std::string(std::string_view)>& change) {
  std::string out;
  std::array<re2::StringPiece, 2> match;
  std::size_t done = 0;
  while (shape.Match({text.data(), text.size()}, done, text.size(), RE2::UNANCHORED, match.data(), match.size())) {
    const auto start = static_cast<std::size_t>(match[1].data() - text.data());
    out += fmt::format("{}{}", text.substr(done, start - done), change(text.substr(start, match[1].size())));
    done = start + match[1].size();
  }
  return fmt::format("{}{}", out, text.substr(done));
}

}  // namespace

const std::string& Aliases::of(const std::string& kind, std::string_view word) {
  auto& own = by_kind_[kind];
  const auto [entry, is_new] = own.try_emplace(std::string(word));
  if (is_new && !word.empty()) entry->second = fmt::format("{}{:04}", kind, own.size() - own.count(""));
  return entry->second;
}

void Aliases::hide(const std::string& kind, std::string_view word) {
  if (word.empty()) return;
  const std::string alias = of(kind, word);
  for (const auto& spelling : {std::string(word), percent_encode(word), shell_quote(word)}) {
    hidden_.try_emplace(lowercase(spelling), alias);
    lengths_.insert(spelling.size());
  }
}

// Replaces in a single pass, so that an alias is never mistaken for a real name.
std::string Aliases::with_known_words(std::string_view text) const {
  const std::string lower = lowercase(text);
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t used = 0;
    for (auto length = lengths_.lower_bound(text.size() - at); !is_inside_a_word(text, at) && length != lengths_.end();
         ++length) {
      const auto found = is_inside_a_word(text, at + *length) ? hidden_.end() : hidden_.find(lower.substr(at, *length));
      if (found == hidden_.end()) continue;
      out += found->second;
      used = *length;
      break;
    }
    if (used == 0) out += text[at];
    at += std::max<std::size_t>(used, 1);
  }
  return out;
}

std::string Aliases::with_host_sets(std::string_view text) const {
  static const RE2 host_set(R"(((?:[\w.-]*\[\d[\d,-]*\])+[\w-]*))");
  std::string out;
  re2::StringPiece rest(text.data(), text.size());
  re2::StringPiece set;
  for (const char* done = rest.data(); true; done = rest.data()) {
    if (!RE2::FindAndConsume(&rest, host_set, &set)) return out + with_known_words({done, text.data() + text.size()});
    const std::string_view written(set.data(), set.size());
    auto names = expand_host_set(written);
    bool is_private = false;
    for (std::size_t i = 0; names && i < names->size(); ++i) {
      const std::string alias = with_known_words((*names)[i]);
      is_private = std::exchange((*names)[i], alias) != alias || is_private;
    }
    out += with_known_words({done, set.data()}) + (is_private ? fold_host_set(*names) : with_known_words(written));
  }
}

std::string Aliases::in(std::string_view text) {
  // A path within double quotes may contain spaces.
  static const RE2 quoted_path(R"re("(~?\.{0,2}/[^"]*)")re");
  static const RE2 path(R"re((?:^|[^\w/.])(~?\.{0,2}/[\w.][^\s'"`):,\]}>]*))re");
  static const RE2 domain(R"((?i)\b(?:host|leaf|spine|core)\d{4,}[\w-]*((?:\.[a-z\d][a-z\d-]*)+))");
  static const RE2 url(R"re((?i)\b(\w+://[^\s'")]+|[\w.+-]+@[\w-]+(?:\.[\w-]+)*|)re"
                       R"re((?:[\w-]+\.){2,}(?:com|net|org|edu|gov|io|ai|cloud|corp|lan|local|internal)\b))re");
  static const RE2 ipv4(R"((?:^|[^\d.])((?:\d{1,3}\.){3}\d{1,3}|(?:\d{1,3}\.){2}\d{1,3}\.\.\.|ip(?:-\d{1,3}){4}))");
  static const RE2 address(
      R"((?i)((?:\b[\da-f]{2}[:-]){5,}[\da-f]{2}\b|\b(?:[\da-f]{1,4}:)+(?::[\da-f]{1,4})+\b|\b(?:[\da-f]{1,4}:){2,}:|)"
      R"(\b(?:[\da-f]{1,4}:){3,7}[\da-f]{1,4}\b|\b0x[\da-f]{12,16}\b|\b[\da-f]{16}\b|)"
      R"(\b[\da-f]{4}\.[\da-f]{4}\.[\da-f]{4}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b))");
  const auto as_address = [&](std::string_view found) { return of("address", lowercase(found)); };
  const auto as_path = [&](std::string_view found) {
    const bool is_the_kernels = found.starts_with("/sys/") || found.starts_with("/proc/") || found.starts_with("/dev/");
    return is_the_kernels ? std::string(found) : of("path", found);
  };
  std::string out = with_each_match(with_each_match(printable(text), quoted_path, as_path), path, as_path);
  out = with_each_match(with_host_sets(out), domain, [](std::string_view /*found*/) { return ""; });
  for (const RE2* shape : {&url, &ipv4, &address}) out = with_each_match(out, *shape, as_address);
  return out;
}

}  // namespace starctl
