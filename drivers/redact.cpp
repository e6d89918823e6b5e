#include "drivers/redact.h"

#include "core/text.h"

namespace starctl {
namespace {

constexpr std::string_view kRedacted = "[redacted]";
// A shorter one would match ordinary words and numbers, and spoil the evidence.
constexpr std::size_t kShortestPasswordInOutput = 6;

}  // namespace

void redact_assignments(std::string& text) {
  if (!contains(text, "=")) return;
  for (const std::string_view key : {"password=", "passwd=", "secret=", "token="}) {
    const std::string plain = lowercase(text);
    for (auto at = plain.rfind(key); at != std::string::npos;
         at = at == 0 ? std::string::npos : plain.rfind(key, at - 1)) {
      const std::size_t value = at + key.size();
      const bool quoted = text.compare(value, 1, "\"") == 0;
      const std::size_t start = value + (quoted ? 1 : 0);
      text.replace(start, text.find_first_of(quoted ? "\"\n" : " \t\n\"", start) - start, kRedacted);
    }
  }
}

void redact(Captured& item, const Passwords& passwords) {
  if (item.command.empty()) return;
  for (const auto* password : {&passwords.login, &passwords.switch_login, &passwords.sudo}) {
    if (!*password) continue;
    item.err = replace_all(item.err, **password, kRedacted);
    if ((*password)->size() >= kShortestPasswordInOutput) item.out = replace_all(item.out, **password, kRedacted);
  }
  redact_assignments(item.out);
  redact_assignments(item.err);
}

}  // namespace starctl
