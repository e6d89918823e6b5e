#include "devices/parsing/shell_steps.h"

#include "core/text.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

constexpr std::string_view kStepStart = "\n@starctl-step ";
constexpr std::string_view kStepEnd = "\n@starctl-status ";

constexpr std::string_view kStepFunctions = R"sh(
PATH=$PATH:/usr/local/bin:/usr/local/sbin:/usr/sbin:/sbin LC_ALL=C
export PATH LC_ALL
root() {
  command -v "$1" >/dev/null || return 127
  if [ "$(id -u)" = 0 ]; then "$@" 7<&- 8>&-; return; fi
  { said=$(sudo -n -- "$@" 2>&1 >&4); ended=$?; } 4>&1
  case $ended:$said in
    1:*sudo*'password is required' | 1:*sudo*'authentication is required')
      if command -v ask_password >/dev/null && ask_password; then
        printf '%s\n' "$password" | sudo -S -p '' -- "$@"
        return
      fi ;;
  esac
  printf '%s' "$said" >&2
  return "$ended"
}
try_root() {
  if out=$("$@" 2>/dev/null); then printf '%s\n' "$out"; else root "$@"; fi
}
step() {
  printf '\n@starctl-step %s\n' "$1"
  shift
  { err=$("$@" 2>&1 >&3 </dev/null); status=$?; } 3>&1
  printf '\n@starctl-status %s\n%s' "$status" "$err"
}
)sh";

CaptureEnd step_end(const Captured& item) {
  constexpr int kNotFound = 127;
  if (item.exit_status == 0) return CaptureEnd::complete;
  if (contains_any(item.err, {"sudo: not found", "password is required", "sudoers", "incorrect password"}))
    return CaptureEnd::needs_root;
  return item.exit_status == kNotFound ? CaptureEnd::not_installed : CaptureEnd::complete;
}

}  // namespace

std::string steps_script(std::string_view body) { return fmt::format("{}{}\n", kStepFunctions, body); }

std::vector<Captured> steps_in(std::string_view output) {
  std::vector<Captured> items;
  for (auto start = output.find(kStepStart); start != std::string_view::npos;) {
    const auto next = output.find(kStepStart, start + 1);
    const auto step = output.substr(0, next).substr(start + kStepStart.size());
    start = next;
    const auto body = step.find('\n');
    const auto end = step.rfind(kStepEnd);
    if (end == std::string_view::npos || end <= body) continue;
    const auto tail = step.substr(end + kStepEnd.size());
    const auto status = tail.substr(0, tail.find('\n'));
    Captured item{.name = std::string(step.substr(0, body)),
                  .exit_status = parse_number<int>(status).value_or(1),
                  .out = std::string(step.substr(body + 1, end - body - 1)),
                  .err = std::string(trim(tail.substr(status.size())))};
    item.command = item.name;
    item.end = step_end(item);
    items.push_back(std::move(item));
  }
  return items;
}

}  // namespace starctl
