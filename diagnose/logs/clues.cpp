#include "diagnose/logs/clues.h"

#include <algorithm>

#include "devices/parsing/value_text.h"
#include "diagnose/logs/log_filter.h"

namespace starctl {

namespace {

constexpr std::size_t kLongestQuote = 240;

// A line yields every identity signature that matches, up to and including the first match of another role.
void add_clues(const Clue& plain, const Signatures& signatures, std::deque<Clue>& events) {
  const std::size_t before = events.size();
  for (const Signature* signature : signatures.candidates_for(plain.speaker.body, !plain.line->raised_at.empty())) {
    const auto slots = signature->match(plain.speaker.body);
    if (!slots) continue;
    Clue& clue = events.emplace_back(plain);
    clue.signature = signature;
    clue.slots = *slots;
    if (signature->role != LineRole::identity) return;
  }
  if (events.size() == before) events.push_back(plain);
}

Speaker source_in(const JobLog& log, std::string_view text) {
  Speaker speaker = speaker_of(text);
  // A progress bar prints no newline, so NCCL's prefix may be in the middle of a line.
  if (const auto nccl = speaker.body.find(" NCCL WARN "); nccl != std::string_view::npos && !speaker.pid) {
    const auto before = speaker.body.substr(0, speaker.body.rfind(" [", nccl));
    const Speaker inner = speaker_of(speaker.body.substr(before.find_last_of(" ])|") + 1));
    if (inner.pid) {
      speaker.host = inner.host;
      speaker.local_rank.reset();
      speaker.pid = inner.pid;
      speaker.body = inner.body;
    }
  }
  if (const auto kernel = text.find(" kernel: "); kernel != std::string_view::npos)
    speaker.host = text.substr(0, kernel).substr(text.substr(0, kernel).rfind(' ') + 1);
  if (!log.host.empty() && !speaker.is_known() && log.booted) speaker.host = log.host;
  return speaker;
}

// Returns a time from which to take the year for timestamps that lack one. The job's own lines are preferred.
LogTime reference_time(const std::deque<Clue>& events, const std::vector<std::optional<Stamp>>& stamps, LogTime today) {
  std::optional<std::pair<bool, LogTime>> best;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (stamps[i] && stamps[i]->has_year)
      best = std::max(
          best, std::optional(std::pair(events[i].signature != nullptr && !events[i].is_of_kernel(), stamps[i]->time)));
  }
  return best ? best->second : today;
}

void date_by_uptime(std::deque<Clue>& events) {
  std::map<std::pair<const JobLog*, std::string_view>, LogTime> boots;
  for (const Clue& clue : events) {
    const auto uptime = clue.is(LineRole::clock) ? uptime_in(clue.speaker.body) : std::nullopt;
    const auto epoch = clue.number<std::uint32_t>(Slot::epoch);
    if (uptime && epoch) boots[{clue.log, clue.speaker.host}] = LogTime(std::chrono::seconds(*epoch)) - *uptime;
  }
  for (Clue& clue : events) {
    const auto uptime = clue.time || !clue.is_of_kernel() ? std::nullopt : uptime_in(clue.speaker.body);
    const auto boot = boots.find({clue.log, clue.speaker.host});
    if (!uptime || (!clue.log->booted && boot == boots.end())) continue;
    clue.is_time_reckoned = !clue.log->booted;
    clue.time = (clue.log->booted ? LogTime(*clue.log->booted) : boot->second) + *uptime;
  }
}

}  // namespace

std::string Clue::quote() const {
  auto text = trim(speaker.body);
  if (const auto warning = text_after(text, "NCCL WARN "); !warning.empty()) text = warning;
  if (text.starts_with('[') && contains(text.substr(0, 60), ".cpp:")) text = text_after(text, "] ");
  return fmt::format("{}:{}: {}{}{}", log->path, line->number,
                     speaker.pid && !speaker.host.empty() ? fmt::format("[{}] ", speaker.host) : "",
                     text.substr(0, kLongestQuote), text.size() > kLongestQuote ? "..." : "");
}

std::deque<Clue> read_clues(const std::vector<JobLog>& logs, const Signatures& signatures, LogTime today) {
  std::deque<Clue> events;
  std::vector<std::optional<Stamp>> stamps;
  for (const JobLog& log : logs) {
    for (const LogLine& line : log.excerpts) {
      add_clues({&log, &line, nullptr, source_in(log, line.text)}, signatures, events);
      // A line that was kept only for being near the end may be any text, so its prefix and timestamp are not trusted.
      Clue& last = events.back();
      const bool is_any_text =
          last.signature == nullptr && line.number > kFirstLinesKept && !signatures.keywords().find(line.text, 0);
      if (is_any_text) last.speaker = {.body = last.speaker.body};
      stamps.resize(events.size(), is_any_text ? std::nullopt : stamp_in(line.text));
    }
  }
  const LogTime reference = reference_time(events, stamps, today);
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (stamps[i]) events[i].time = stamps[i]->near(reference);
  }
  date_by_uptime(events);
  for (std::size_t i = events.size(); i-- > 0;) {
    const bool has_next = i + 1 < events.size() && events[i + 1].log == events[i].log && !events[i].is_of_kernel();
    events[i].no_later_than = events[i].time || !has_next ? events[i].time : events[i + 1].no_later_than;
  }
  return events;
}

}  // namespace starctl
