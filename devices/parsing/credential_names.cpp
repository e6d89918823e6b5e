#include "devices/parsing/credential_names.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "core/text.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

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

}  // namespace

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

}  // namespace starctl
