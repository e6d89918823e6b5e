#include "devices/transport/log.h"

#include <fcntl.h>
#include <spdlog/sinks/dist_sink.h>
#include <spdlog/sinks/ringbuffer_sink.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <set>

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/credentials.h"

namespace starctl {

namespace {

constexpr std::size_t kRecentLogLines = 2000;
constexpr std::size_t kLongestLogLine = 4096;
constexpr std::size_t kLargestLogFile = std::size_t{64}
                                        << 20U;  // a full file becomes NAME.1.log, replacing the older one

// Makes each line safe, then passes it to stderr, to the buffer of recent lines, and to the open files.
class RedactingSink : public spdlog::sinks::dist_sink_mt {
 public:
  RedactingSink() {
    terminal->set_pattern("%H:%M:%S.%e %-7l %v");
    terminal->set_level(spdlog::level::off);
    sinks_ = {terminal, recent_};
  }

  void hide(const std::string& secret) {
    const std::lock_guard lock(mutex_);
    secrets_.insert({secret, replace_all(secret, "'", R"('\'')")});  // as it is, and inside a shell's quotes
  }

  void add_file(const spdlog::sink_ptr& file) {
    const std::lock_guard lock(mutex_);
    for (const auto& line : recent_->last_raw()) file->log(line);
    sinks_.push_back(file);
  }

  const spdlog::sink_ptr terminal = std::make_shared<spdlog::sinks::stderr_sink_mt>();

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    std::string text(message.payload.data(), message.payload.size());
    for (const auto& secret : secrets_) text = replace_all(text, secret, kRedacted);
    text = printable(cut_without_credentials(text, 0, kLongestLogLine)) + (text.size() > kLongestLogLine ? "..." : "");
    spdlog::details::log_msg safe = message;
    safe.payload = text;
    dist_sink::sink_it_(safe);
  }

  std::shared_ptr<spdlog::sinks::ringbuffer_sink_st> recent_ =
      std::make_shared<spdlog::sinks::ringbuffer_sink_st>(kRecentLogLines);
  std::set<std::string, std::greater<>> secrets_;  // in this order, a secret is replaced before any prefix of it
};

RedactingSink& default_sink() {
  static const auto sink = [] {
    auto made = std::make_shared<RedactingSink>();
    spdlog::set_default_logger(std::make_shared<spdlog::logger>("starctl", made));
    spdlog::set_level(spdlog::level::debug);
    spdlog::flush_on(spdlog::level::info);
    spdlog::set_error_handler([](const std::string& /*failure*/) {});
    return made;
  }();
  return *sink;
}

}  // namespace

void set_log_verbosity(std::size_t verbosity) {
  constexpr std::array kLevels = {spdlog::level::off, spdlog::level::info, spdlog::level::debug};
  default_sink().terminal->set_level(kLevels.at(std::min(verbosity, kLevels.size() - 1)));
}

void hide_from_log(const std::string& secret) {
  if (!secret.empty()) default_sink().hide(secret);
}

std::shared_ptr<void> keep_log_in(const std::string& path) {
  spdlog::file_event_handlers events;
  events.after_open = [](const std::string& /*name*/, std::FILE* file) {
    fchmod(fileno(file), S_IRUSR | S_IWUSR);
    fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
  };
  try {
    const auto file = std::make_shared<spdlog::sinks::rotating_file_sink_st>(path, kLargestLogFile, 1, false, events);
    file->set_formatter(
        std::make_unique<spdlog::pattern_formatter>("%Y-%m-%dT%H:%M:%S.%eZ %-7l %v", spdlog::pattern_time_type::utc));
    default_sink().add_file(file);
    return {file.get(), [file](void* /*sink*/) { default_sink().remove_sink(file); }};
  } catch (const spdlog::spdlog_ex&) {
    return nullptr;
  }
}

}  // namespace starctl
