#include "cli/progress_display.h"

#include <sys/ioctl.h>

#include "core/escape.h"
#include "reports/findings_text.h"

namespace starctl {
namespace {

constexpr Millis kRedrawInterval{80};
constexpr Millis kPlainLineInterval{10'000};
constexpr std::size_t kBarWidth = 20;
constexpr std::string_view kEraseLine = "\r\x1B[K";

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

}  // namespace

ProgressDisplay::ProgressDisplay(const OutputFlags& output)
    : style_(output.style(STDERR_FILENO)), live_(is_terminal(STDERR_FILENO) && !output.verbose) {}

void ProgressDisplay::say(const std::string& text) const {
  if (!style_.quiet) write_all(STDERR_FILENO, text);
}

void ProgressDisplay::start(const std::string& title) {
  title_ = printable(title);
  started_ = shown_ = Clock::now();
}

void ProgressDisplay::clear() {
  if (live_) say(std::string(kEraseLine));
}

void ProgressDisplay::stage_started(const Stage& stage) {
  start(stage.name);
  if (!live_) say(fmt::format("{:<13} started\n", title_));
}

void ProgressDisplay::tick(const Activity& activity) {
  if (Clock::now() - shown_ < (live_ ? kRedrawInterval : kPlainLineInterval)) return;
  shown_ = Clock::now();
  if (!live_) {
    say(fmt::format("{:<13} {}: {} of {}\n", title_, activity.what, activity.done, activity.total));
    return;
  }
  const std::size_t filled = activity.total == 0 ? 0 : kBarWidth * activity.done / activity.total;
  const std::string line =
      fmt::format("{:<13} {} [{:<{}}] {}/{}  {:.0f} s  {}", title_, "|/-\\"[frame_++ % 4], std::string(filled, '#'),
                  kBarWidth, activity.done, activity.total, seconds_since(started_), activity.what);
  say(fmt::format("{}{}", kEraseLine, line.substr(0, terminal_width() - 1)));
}

void ProgressDisplay::stage_ended(const Stage& stage, const std::vector<Finding>& findings) {
  clear();
  say(style_.dim(
          fmt::format("{:<13} {:.1f} s: {}", printable(stage.name), seconds_since(started_), status_counts(findings))) +
      "\n");
}

void ProgressDisplay::announce(const std::string& news) {
  clear();
  print_error("starctl", {news});
}

}  // namespace starctl
