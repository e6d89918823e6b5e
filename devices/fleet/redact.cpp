#include "devices/fleet/redact.h"

#include "core/text.h"

namespace starctl {
namespace {

// A shorter one would match ordinary words and numbers, and spoil the evidence.
constexpr std::size_t kShortestPasswordInOutput = 6;

}  // namespace

void redact(Captured& item, const Passwords& passwords, TextKind kind) {
  // A change would ruin a packed log. The log reader strips the lines that it keeps.
  const bool is_packed = item.out.starts_with("\x1F\x8B");
  for (const auto* password : {&passwords.login, &passwords.switch_login, &passwords.sudo}) {
    if (!*password || item.command.empty()) continue;
    item.err = replace_all(item.err, **password, kRedacted);
    if ((*password)->size() >= kShortestPasswordInOutput && !is_packed)
      item.out = replace_all(item.out, **password, kRedacted);
  }
  if (!is_packed) remove_credentials(item.out, kind);
  remove_credentials(item.err, TextKind::log);
  remove_credentials(item.command, TextKind::data);
  for (CapturedFile& file : item.files) {
    remove_credentials(file.content, TextKind::data);
    remove_credentials(file.error, TextKind::data);
  }
}

}  // namespace starctl
