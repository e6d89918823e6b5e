#include "diagnose/logs/log_events.h"

#include <algorithm>

#include "devices/parsing/value_text.h"
#include "diagnose/logs/log_filter.h"

namespace starctl {

namespace {

constexpr std::size_t kLongestQuote = 240;

// A line yields every identity signature that matches, up to and including the first match of another role.
void add_log_events(const LogEvent& plain, const Signatures& signatures, std::deque<LogEvent>& events) {
  const std::size_t before = events.size();
  for (const Signature* signature : signatures.candidates_for(plain.source.body, !plain.line->raised_at.empty())) {
    const auto slots = signature->match(plain.source.body);
    if (!slots) continue;
    LogEvent& event = events.emplace_back(plain);
    event.signature = signature;
    event.slots = *slots;
    if (signature->role != LineRole::identity) return;
  }
  if (events.size() == before) events.push_back(plain);
}

LogSource source_in(const JobLog& log, std::string_view text) {
  LogSource source = log_source_of(text);
  // A progress bar prints no newline, so NCCL's prefix may be in the middle of a line.
  if (const auto nccl = source.body.find(" NCCL WARN "); nccl != std::string_view::npos && !source.pid) {
    const auto before = source.body.substr(0, source.body.rfind(" [", nccl));
    const LogSource inner = log_source_of(source.body.substr(before.find_last_of(" ])|") + 1));
    if (inner.pid) {
      source.host = inner.host;
      source.local_rank.reset();
      source.pid = inner.pid;
      source.body = inner.body;
    }
  }
  if (const auto kernel = text.find(" kernel: "); kernel != std::string_view::npos)
    source.host = text.substr(0, kernel).substr(text.substr(0, kernel).rfind(' ') + 1);
  if (!log.host.empty() && !source.is_known() && log.booted) source.host = log.host;
  return source;
}

// Returns a time from which to take the year for timestamps that lack one. The job's own lines are preferred.
LogTime reference_time(const std::deque<LogEvent>& events, const std::vector<std::optional<LogTimestamp>>& stamps,
                       LogTime today) {
  std::optional<std::pair<bool, LogTime>> best;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (stamps[i] && stamps[i]->has_year)
      best = std::max(best, std::optional(std::pair(events[i].signature != nullptr && !events[i].is_kernel_line(),
                                                    stamps[i]->time)));
  }
  return best ? best->second : today;
}

void date_by_uptime(std::deque<LogEvent>& events) {
  std::map<std::pair<const JobLog*, std::string_view>, LogTime> boots;
  for (const LogEvent& event : events) {
    const auto uptime = event.is(LineRole::clock) ? uptime_in(event.source.body) : std::nullopt;
    const auto epoch = event.number<std::uint32_t>(Slot::epoch);
    if (uptime && epoch) boots[{event.log, event.source.host}] = LogTime(std::chrono::seconds(*epoch)) - *uptime;
  }
  for (LogEvent& event : events) {
    const auto uptime = event.time || !event.is_kernel_line() ? std::nullopt : uptime_in(event.source.body);
    const auto boot = boots.find({event.log, event.source.host});
    if (!uptime || (!event.log->booted && boot == boots.end())) continue;
    event.is_time_from_uptime = !event.log->booted;
    event.time = (event.log->booted ? LogTime(*event.log->booted) : boot->second) + *uptime;
  }
}

}  // namespace

std::string LogEvent::quote() const {
  auto text = trim(source.body);
  if (const auto warning = text_after(text, "NCCL WARN "); !warning.empty()) text = warning;
  if (text.starts_with('[') && contains(text.substr(0, 60), ".cpp:")) text = text_after(text, "] ");
  return fmt::format("{}:{}: {}{}{}", log->path, line->number,
                     source.pid && !source.host.empty() ? fmt::format("[{}] ", source.host) : "",
                     text.substr(0, kLongestQuote), text.size() > kLongestQuote ? "..." : "");
}

std::deque<LogEvent> read_log_events(const std::vector<JobLog>& logs, const Signatures& signatures, LogTime today) {
  std::deque<LogEvent> events;
  std::vector<std::optional<LogTimestamp>> stamps;
  for (const JobLog& log : logs) {
    for (const LogLine& line : log.excerpts) {
      add_log_events({&log, &line, nullptr, source_in(log, line.text)}, signatures, events);
      // A line that was kept only for being near the end may be any text, so its prefix and timestamp are not trusted.
      LogEvent& last = events.back();
      const bool is_any_text =
          last.signature == nullptr && line.number > kFirstLinesKept && !signatures.keywords().find(line.text, 0);
      if (is_any_text) last.source = {.body = last.source.body};
      stamps.resize(events.size(), is_any_text ? std::nullopt : find_log_timestamp(line.text));
    }
  }
  const LogTime reference = reference_time(events, stamps, today);
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (stamps[i]) events[i].time = stamps[i]->near(reference);
  }
  date_by_uptime(events);
  for (std::size_t i = events.size(); i-- > 0;) {
    const bool has_next = i + 1 < events.size() && events[i + 1].log == events[i].log && !events[i].is_kernel_line();
    events[i].no_later_than = events[i].time || !has_next ? events[i].time : events[i + 1].no_later_than;
  }
  return events;
}

}  // namespace starctl
