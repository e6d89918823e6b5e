#include "devices/parsing/credentials.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <utility>
#include <vector>

#include "core/text.h"
#include "devices/parsing/value_text.h"

// Three searches find the ranges of text that contain credentials:
// - `find_named` finds the value after a name such as "password", in any of the usual syntaxes.
// - `find_shaped` finds tokens in the formats of known services, and passwords in URLs and common commands.
// - `find_random` finds long strings that look random. It is used only for logs.
// The first two each use one regular expression to skip ahead, so text without credentials costs little.
namespace starctl {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

struct SecretRange {
  std::size_t from = 0;
  std::size_t to = 0;
  bool needs_quotes = false;  // it was a number in JSON
};
using SecretRanges = std::vector<SecretRange>;

bool is_letter_or_digit(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }
bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != kNowhere; }
bool is_name_character(char letter) { return is_letter_or_digit(letter) || is_one_of(letter, "_-."); }

bool mixes_letters_and_digits(std::string_view value, std::size_t least) {
  return value.size() >= least && std::ranges::any_of(value, is_digit) &&
         std::ranges::any_of(value, [](unsigned char letter) { return std::isalpha(letter) != 0; });
}

// What a name such as DB_PASSWORD, --api-key or authToken says about its value.
enum class Secrecy : std::uint8_t {
  none,
  possible,  // "key" and "signature" have other uses too, so the value must also look like a secret
  likely,    // any value is a secret except a small number, as in "time per token: 12"
  password,  // any value is a secret
  header,    // the secret may be several words, as in "Authorization: Basic ..."
};

// Every name whose secrecy is not `none` contains a match of this expression.
constexpr const char* kSecretNameStems = "(?i)pass|pw|secret|token|key|auth|cred|cookie|sig|psk|_pat|session|community";

// Names such as PGPASSWORD run their words together.
bool ends_with_any(std::string_view word, Keys endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return word.ends_with(ending); });
}

// Splits a name into lower-case words and drops its digits. "X-Api-Key2" and "xApiKey" both become x, api, key.
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  unsigned char before = ' ';
  for (const char each : name) {
    const auto letter = static_cast<unsigned char>(each);
    if (std::isalpha(letter) != 0) {
      if (std::isalpha(before) == 0 || (std::islower(before) != 0 && std::isupper(letter) != 0)) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    before = letter;
  }
  return words;
}

// The last word of PASSWORD_FILE or InvalidTokenError shows that the value is not the secret itself.
bool is_about_a_secret(std::string_view last) {
  return equals_any(last,
                    {"file",   "path",      "dir",     "name",           "type",    "url",      "uri",     "endpoint",
                     "length", "len",       "size",    "count",          "policy",  "required", "enabled", "method",
                     "mode",   "expiry",    "expires", "expiration",     "timeout", "ttl",      "status",  "state",
                     "error",  "exception", "warning", "authentication", "prompts", "py"});
}

bool names_a_secret_key(std::string_view before, std::string_view word) {
  const Keys kinds = {"api",     "access",  "secret",     "private", "account", "auth",         "authentication",
                      "license", "master",  "encryption", "signing", "client",  "subscription", "shared",
                      "app",     "session", "storage"};
  return word.ends_with("key") &&
         (word == "key" ? equals_any(before, kinds) : ends_with_any(word.substr(0, word.size() - 3), kinds));
}

Secrecy secrecy_of(std::string_view name) {
  const auto words = words_of_name(name);
  if (words.empty() || is_about_a_secret(words.back())) return Secrecy::none;
  const std::string& last = words.back();
  const bool is_a_variable = name == uppercase(name) && words.size() > 1;
  if (equals_any(last, {"authorization", "cookie", "cookies"})) return Secrecy::header;
  if (equals_any(last, {"pwd", "pw", "psk"}) || (last == "pass" && is_a_variable) ||
      ends_with_any(last, {"sshpass", "dbpass"}))
    return Secrecy::password;
  bool is_likely = last.ends_with("token") || (words.size() > 1 && equals_any(last, {"pass", "pat", "auth"})) ||
                   (last == "key" && is_a_variable) || (last == "community" && contains(lowercase(name), "snmp"));
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (ends_with_any(word, {"password", "passwords", "passwd", "passphrase", "passcode"})) return Secrecy::password;
    is_likely = is_likely || ends_with_any(word, {"secret", "secrets", "credential", "credentials", "creds"}) ||
                (word == "token" && is_a_variable) || names_a_secret_key(i == 0 ? "" : words[i - 1], word);
  }
  if (is_likely) return Secrecy::likely;
  const bool is_possible = equals_any(last, {"key", "keys", "sig", "signature", "auth", "pass", "session"}) ||
                           last.ends_with("sessionid") || std::ranges::count(words, "token") > 0;
  return is_possible ? Secrecy::possible : Secrecy::none;
}

// The syntax between a name and its value.
enum class Separator : std::uint8_t { equals, colon, element, flag, prose };

// Parses the text from the end of a name to the end of its value.
class NamedValue {
 public:
  NamedValue(std::string_view text, std::size_t name_start, std::size_t name_end)
      : text_(text),
        name_(text.substr(name_start, name_end - name_start)),
        before_(text.substr(0, name_start)),
        at_(name_end) {}

  std::optional<SecretRange> find() {
    const Secrecy secrecy = secrecy_of(name_);
    const auto separator = secrecy == Secrecy::none ? std::nullopt : read_separator();
    if (!separator) return std::nullopt;
    skip(" \t");
    const auto quoted = *separator == Separator::element ? std::nullopt : read_quoted();
    // The start of the value is enough to decide. Otherwise "key=key=key=..." would take quadratic time.
    constexpr std::size_t kJudgedLength = 128;
    const SecretRange range =
        quoted ? *quoted : read_bare(secrecy, *separator, std::min(at_ + kJudgedLength, text_.size()));
    const auto value = text_.substr(range.from, range.to - range.from);
    if (value.empty() || value.starts_with(kRedacted.substr(0, kRedacted.size() - 1))) return std::nullopt;
    if (!quoted && !may_be_bare(value, *separator)) return std::nullopt;
    const bool is_prose = *separator == Separator::prose && !quoted;
    if (!looks_secret(value, secrecy, *separator, is_prose)) return std::nullopt;
    return quoted ? range : read_bare(secrecy, *separator, text_.size());
  }

 private:
  std::string_view rest() const { return text_.substr(at_); }
  bool take(std::string_view part) {
    const bool is_there = rest().starts_with(part);
    at_ += is_there ? part.size() : 0;
    return is_there;
  }
  std::size_t skip(std::string_view letters) {
    const std::size_t from = std::exchange(at_, std::min(text_.find_first_not_of(letters, at_), text_.size()));
    return at_ - from;
  }

  std::optional<Separator> read_separator() {
    if (before_.ends_with('<') && take(">")) return Separator::element;
    has_json_name_ = take("\"");
    const bool is_closed = has_json_name_ || take("'") || take("\\\"");
    take("]");
    const bool has_space = skip(" \t") > 0;
    if (take(":=") || take("=>") || take("==") || take("=") || take("%3D") || take("%3d")) return Separator::equals;
    // In "/etc/passwd: Permission denied" and "Secret::load", no value follows the colon.
    if (take(":")) return before_.ends_with('/') || take(":") ? std::nullopt : std::optional(Separator::colon);
    // ['--token', 'x'], and Kubernetes' {"name": "TOKEN", "value": "x"}.
    if (take(",")) {
      skip(" ");
      if (take("\"value\":") || take("'value':") || take("value:")) return Separator::colon;
      const bool is_listed = is_closed && (name_.starts_with('-') || before_.ends_with("('"));
      return is_listed ? std::optional(Separator::flag) : std::nullopt;
    }
    if (!has_space || is_closed) return std::nullopt;
    // Megatron prints its arguments as "name ....... value".
    if (rest().starts_with("...") && skip(".") > 0) return Separator::colon;
    if (name_.starts_with('-')) return Separator::flag;
    if (take("is: ") || take("was: ")) return Separator::colon;
    if (!take("is ")) take("was ");
    return Separator::prose;
  }

  std::optional<SecretRange> read_quoted() {
    if (rest().starts_with("b'")) ++at_;
    const std::string_view quote = rest().substr(0, rest().starts_with("\\\"") ? 2 : 1);
    if (quote != "\"" && quote != "'" && quote != "\\\"") return std::nullopt;
    const std::size_t from = at_ + quote.size();
    // The quote may instead close a JSON string that contains the name.
    if (quote == "\"" && !has_json_name_ && from < text_.size() && is_one_of(text_[from], ",}]\r\n"))
      return SecretRange{from, from};
    std::size_t to = from;
    while (to < text_.size() && text_[to] != '\n' && !text_.substr(to).starts_with(quote))
      to += text_[to] == '\\' && to + 1 < text_.size() ? 2 : 1;
    return SecretRange{from, to};
  }

  bool starts_its_line() const {
    const auto last = before_.find_last_not_of(" \t");
    return last == kNowhere || before_[last] == '\n';
  }

  SecretRange read_bare(Secrecy secrecy, Separator separator, std::size_t limit) const {
    if (separator == Separator::element) return {at_, std::min(text_.find_first_of("<\n", at_), text_.size())};
    const bool is_assigned = separator == Separator::equals || separator == Separator::colon;
    const bool may_contain_spaces =
        is_assigned && (secrecy == Secrecy::header || (secrecy == Secrecy::password && starts_its_line()));
    std::size_t to = at_;
    for (; to < limit && !is_one_of(text_[to], may_contain_spaces ? "\r\n" : "\r\n \t"); ++to) {
      const char next = to + 1 < text_.size() ? text_[to + 1] : ' ';
      const bool closes = text_[to] == '"' || (text_[to] == '\'' && !is_letter_or_digit(next));
      if (closes || (text_[to] == '\\' && next == '"')) break;
      if (text_[to] == '\\' && next == '\\') ++to;
    }
    while (to > at_ && is_one_of(text_[to - 1], ",;)}] ")) --to;
    return {at_, to, has_json_name_};
  }

  bool may_be_bare(std::string_view value, Separator separator) const {
    if (equals_any(lowercase(value), {"null", "none", "true", "false"})) return false;
    if (separator == Separator::colon && is_one_of(value.front(), "{[")) return false;
    if (separator == Separator::flag && value.starts_with('-')) return false;
    return !(name_ == "PWD" && value.starts_with('/'));
  }

  bool looks_secret(std::string_view value, Secrecy secrecy, Separator separator, bool is_prose) const {
    constexpr std::size_t kShortestOpaque = 12;
    constexpr std::size_t kShortestInProse = 6;
    if (secrecy == Secrecy::possible && separator != Separator::colon && separator != Separator::prose &&
        lowercase(name_).ends_with("pass"))
      return true;
    if (secrecy == Secrecy::password) return !is_prose || mixes_letters_and_digits(value, kShortestInProse);
    if (secrecy == Secrecy::possible || is_prose) return mixes_letters_and_digits(value, kShortestOpaque);
    const bool is_a_number = value.find_first_not_of("0123456789.:") == kNowhere;
    return !is_a_number || (value.size() >= kShortestInProse && value.find_first_of(".:") == kNowhere);
  }

  std::string_view text_;
  std::string_view name_;
  std::string_view before_;
  std::size_t at_;
  bool has_json_name_ = false;
};

void find_named(std::string_view text, SecretRanges& ranges) {
  static const RE2 stems(kSecretNameStems, RE2::Latin1);
  re2::StringPiece stem;
  for (std::size_t at = 0; stems.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, &stem, 1);) {
    auto start = static_cast<std::size_t>(stem.data() - text.data());
    std::size_t end = start + stem.size();
    while (start > at && is_name_character(text[start - 1])) --start;
    while (end < text.size() && is_name_character(text[end])) ++end;
    const auto range = NamedValue(text, start, end).find();
    if (range) ranges.push_back(*range);
    at = range ? range->to : end;
  }
}

// Each alternative has one group, which is the credential.
std::string shapes_expression() {
  const std::string gap = R"(['", ]+)";  // between a command's words, also in a Python list
  const std::string words = fmt::format(R"((?:{}[^\s'",]+){{0,10}}?{})", gap, gap);
  const std::string word = R"(([^\s'"]+))";
  return join(
      {R"(://[^\s/:@"']*:((?:[^\s"/]|/[^\s"/])+)@)", R"(://([\w.~%-]{16,})@)",
       R"(\b(?i:bearer)(?: +|%20)([\w.~+/=-]{8,}))",
       R"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:[\w+/=\s:,\\]|-[A-Z])+))",
       R"((?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w+)/([\w/@-]+))",
       R"((\$(?:[156y]|2[aby]|argon2i?d?)\$[\w./$=,+]{16,}))",
       (R"(\b((?:gh[pousr]_|github_pat_|gl(?:pat|dt|rt)-|xox[a-z]-|nvapi-|wandb_v1_|dckr_pat_|pypi-Ag|)"
        R"([sr]k_(?:live|test)_|sk-(?:proj|ant)-|tskey-|AIza|GOCSPX-|hv[sb]\.|ya29\.)[\w-]{16,}))"),
       // Host names and file names can also start with these, so 16 letters or digits in a row are required.
       R"(\b((?:hf_|api_org_|sk-|gsk_|xai-|xapp-)[\w-]{0,40}[A-Za-z0-9]{16}[\w-]*))",
       R"(\b((?:AKIA|ASIA)[A-Z0-9]{12,}|LTAI[A-Za-z0-9]{12,}|(?:npm_|r8_|dapi)[A-Za-z0-9]{30,}|SG\.[\w-]{16,}\.[\w-]+))",
       R"(\b(eyJ[\w-]{8,}(?:\.[\w-]*){1,4}))",
       fmt::format(R"((?:\s|')(?:-u|--user|--proxy-user)['", =]+[^\s'":\d][^\s'":]*:{})", word),
       fmt::format(R"(\bsshpass{}-p['", ]*{})", gap, word), fmt::format(R"(\b(?:mysql\w*|mariadb){}-p{})", words, word),
       fmt::format(R"(\b(?:login|mongosh|racadm){}-p{}{})", words, gap, word),
       fmt::format(R"(\bipmitool{}-P{}{})", words, gap, word), fmt::format(R"(\bredis-cli{}-a{}{})", words, gap, word),
       fmt::format(R"(\bwandb{}login{}(?:--\w+{})*([\w-]{{16,}}))", gap, gap, gap),
       fmt::format(R"(\b(?:login|neighbor) \S+ password {})", word), fmt::format(R"(\bsnmp-server community {})", word),
       fmt::format(R"(\bsnmp(?:bulk)?(?:walk|get|set){}-[cAX]{}{})", words, gap, word),
       fmt::format(R"(\bconfigure{}set{}[\w.]*(?:secret|token)\w*{}{})", gap, gap, gap, word),
       fmt::format(R"(\balias{}set{}[^\s'",]+{}https?:[^\s'",]+{}[^\s'",]+{}{})", gap, gap, gap, gap, gap, word),
       R"(\b(?:auth ?= ?|\w+Auth)\(['"][^'"\n]*['"], ?['"]([^'"\n]+))",
       R"(\becho ['"]?([^\s'"|]+)['"]? ?\| ?(?:sudo -S|[^|\n]{0,200}--password-stdin))"},
      "|");
}

void find_shaped(std::string_view text, SecretRanges& ranges) {
  constexpr std::size_t kGroups = 32;
  static const RE2 shapes(shapes_expression(), RE2::Latin1);
  std::array<re2::StringPiece, kGroups> groups;
  for (std::size_t at = 0;
       shapes.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, groups.data(), kGroups);) {
    const auto& found = *std::find_if(groups.begin() + 1, groups.end(), [](const auto& each) { return !each.empty(); });
    const auto from = static_cast<std::size_t>(found.data() - text.data());
    at = from + found.size();
    if (text.substr(from, found.size()) != kRedacted) ranges.push_back({from, at});
  }
}

// Base64 switches between capitals, small letters and digits at about 60% of its characters, and names and paths far
// less often. A word is random if it switches at 40% or more, and capitals and small letters are each 20% or more.
bool looks_random(std::string_view word) {
  constexpr std::size_t kShortest = 24;
  constexpr std::size_t kHexKeyDigits = 40;                             // the length of a Weights & Biases key
  if (word.size() < kShortest || word.starts_with("_Z")) return false;  // _Z starts a mangled C++ symbol
  if (word.size() == kHexKeyDigits && word.find_first_not_of("0123456789abcdef") == kNowhere) return true;
  enum Class : std::uint8_t { capital, small, digit, none };
  std::array<std::size_t, 3> counts{};
  std::size_t changes = 0;
  Class before = none;
  for (const char letter : word) {
    Class own = is_digit(letter) ? digit : none;
    if (letter >= 'A' && letter <= 'Z') own = capital;
    if (letter >= 'a' && letter <= 'z') own = small;
    if (own == none) continue;
    ++counts.at(own);
    changes += std::exchange(before, own) != own ? 1 : 0;
  }
  const bool may_be_camel_case = counts[digit] == 0 && counts[capital] * 3 < word.size();
  return !may_be_camel_case && changes * 5 >= word.size() * 2 &&
         std::min(counts[capital], counts[small]) * 5 >= word.size();
}

// Tests each longest run of letters, digits and `signs`.
void find_random(std::string_view text, std::string_view signs, SecretRanges& ranges) {
  for (std::size_t from = 0, to = 0; from < text.size(); from = ++to) {
    while (to < text.size() && (is_letter_or_digit(text[to]) || is_one_of(text[to], signs))) ++to;
    if (looks_random(text.substr(from, to - from))) ranges.push_back({from, to});
  }
}

// The ranges are sorted by their start, and may overlap.
SecretRanges find_credentials(std::string_view text, TextKind kind) {
  SecretRanges ranges;
  find_named(text, ranges);
  find_shaped(text, ranges);
  if (kind == TextKind::log) {
    find_random(text, "_", ranges);
    find_random(text, "_-+/", ranges);
  }
  std::ranges::stable_sort(ranges, {}, &SecretRange::from);
  return ranges;
}

std::string with_ranges_redacted(std::string_view text, const SecretRanges& ranges, std::size_t from, std::size_t to) {
  std::string out;
  std::size_t done = from;
  for (const SecretRange& range : ranges) {
    if (range.to <= done || range.from >= to) continue;
    if (range.from >= done) out += text.substr(done, range.from - done);
    if (!out.ends_with(kRedacted))
      out += range.needs_quotes ? fmt::format("\"{}\"", kRedacted) : std::string(kRedacted);
    done = range.to;
  }
  if (done < to) out += text.substr(done, to - done);
  return out;
}

}  // namespace

void remove_credentials(std::string& text, TextKind kind) {
  const SecretRanges ranges = find_credentials(text, kind);
  if (!ranges.empty()) text = with_ranges_redacted(text, ranges, 0, text.size());
}

std::string cut_without_credentials(std::string_view line, std::size_t from, std::size_t length) {
  constexpr std::size_t kMargin = 256;  // bytes that are also searched on each side of the cut
  const std::size_t before = std::min(from, kMargin);
  const auto text = line.substr(from - before, before + length + kMargin);
  return with_ranges_redacted(text, find_credentials(text, TextKind::log), before,
                              std::min(before + length, text.size()));
}

}  // namespace starctl
