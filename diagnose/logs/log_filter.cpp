#include "diagnose/logs/log_filter.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "core/protocol/collective_plan.h"
#include "core/text.h"
#include "devices/parsing/credentials.h"

namespace starctl {

namespace {

constexpr std::size_t kLongestExcerpt = 700;
constexpr std::size_t kLongestPrefix = 200;
constexpr std::size_t kLongestWholeLine = 65536;
constexpr std::uint64_t kLongestTraceback = 4000;
constexpr std::size_t kMostOpenTracebacks = 262144;
constexpr std::size_t kScarceBudget = std::size_t{16} << 20U;  // below this, only two lines of each series are kept
constexpr std::size_t kStepsKept = 2;
constexpr int kMostTriesForAStep = 32;
constexpr std::size_t kBlockForSteps = 8192;

bool ends_line(char letter) { return letter == '\n' || letter == '\r' || letter == '\0'; }

std::pair<std::size_t, std::size_t> line_around(std::string_view text, std::size_t within) {
  std::size_t start = within;
  while (start > 0 && !ends_line(text[start - 1])) --start;
  std::size_t end = within;
  while (end < text.size() && !ends_line(text[end])) ++end;
  return {start, end};
}

// Shortens a long line to its prefix and the text around the keyword.
std::string excerpt_of(std::string_view line, std::size_t keyword) {
  if (line.size() <= kLongestExcerpt) return strip_colours(line);
  if (keyword < kLongestExcerpt - kLongestPrefix)
    return strip_colours(cut_without_credentials(line, 0, kLongestExcerpt));
  return strip_colours(
      fmt::format("{} ... {}", cut_without_credentials(line, 0, kLongestPrefix),
                  cut_without_credentials(line, keyword - kLongestPrefix / 2, kLongestExcerpt - kLongestPrefix)));
}

// "json.decoder.JSONDecodeError: ...", or the name alone.
bool is_exception(std::string_view body, bool follows_a_frame) {
  const auto name = body.substr(0, body.find_first_of(":("));
  const auto is_of_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_of_name) || name.ends_with("Warning")) return false;
  const auto last = name.substr(name.rfind('.') + 1);
  const bool is_a_class = last.size() > 1 && std::isupper(static_cast<unsigned char>(last[0])) != 0 &&
                          std::ranges::any_of(last, [](unsigned char c) { return std::islower(c) != 0; });
  return name.ends_with("Error") || name.ends_with("Exception") ||
         (follows_a_frame && (is_a_class || name == "socket.timeout"));
}

}  // namespace

// Returns the piece as UTF-8, without no-break spaces. Invalid bytes in a UTF-8 log are kept as they are.
std::string_view LogFilter::as_plain_text(std::string_view bytes) {
  constexpr std::size_t kSampleBytes = 64;  // enough for ICU to detect UTF-16
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  const bool is_first = !decoder_;
  if (is_first) {
    // A log that is truncated while its job runs, as by logrotate, has a hole of NUL bytes. ICU would take that for
    // UTF-32, so it sees only text. No character has four NULs in a row.
    constexpr std::string_view kHole("\0\0\0\0", 4);
    if (bytes.starts_with(kHole)) bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
    if (bytes.empty()) return bytes;
    decoder_.emplace(bytes.substr(0, std::min(kSampleBytes, bytes.find(kHole))), "UTF-8");
  }
  std::string_view text = bytes;
  if (!decoder_->is_utf8()) text = converted_ = decoder_->decode(bytes);
  if (offset_ == 0 && text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (contains(text, "\u00A0")) text = converted_ = replace_all(text, "\u00A0", " ");
  if (is_first) has_only_returns_ = contains(text, "\r");
  has_only_returns_ = has_only_returns_ && !contains(text, "\n");
  if (has_only_returns_) text = converted_ = replace_all(text, "\r", "\n");
  return text;
}

void LogFilter::feed(std::string_view bytes) {
  std::string_view text = as_plain_text(bytes);
  const auto first_end = text.find('\n');
  if (first_end != std::string_view::npos) {
    const auto last_end = text.rfind('\n');
    filter_text(unfinished_.append(text.substr(0, first_end + 1)));
    filter_text(text.substr(first_end + 1, last_end - first_end));
    unfinished_.clear();
    text.remove_prefix(last_end + 1);
  }
  unfinished_ += text;
  if (unfinished_.size() <= kLongestWholeLine) return;
  // The end of a very long line is read again with the next piece, so that no keyword is split.
  filter_text(unfinished_);
  unfinished_.erase(0, unfinished_.size() - kLongestExcerpt);
}

std::uint64_t LogFilter::number_at(std::string_view text, std::size_t at) {
  number_ += count_newlines(text.substr(counted_to_, at - counted_to_));
  counted_to_ = at;
  return number_;
}

void LogFilter::filter_text(std::string_view text) {
  find_last_steps(text);
  for (std::size_t at = 0; at < text.size();) {
    if (tracebacks_.empty() && (offset_ > kLongestWholeLine || number_at(text, at) > kFirstLinesKept)) {
      const auto hit = signatures_.keywords().find(text, at);
      if (!hit) break;
      at = take_line(text, hit->at, hit->keyword);
      continue;
    }
    const auto hit = signatures_.keywords().find(text.substr(0, line_around(text, at).second), at);
    at = take_line(text, hit ? hit->at : at, hit ? std::optional(hit->keyword) : std::nullopt);
  }
  number_at(text, text.size());
  add_last_lines(text, last_lines_);
  counted_to_ = 0;
  offset_ += text.size();
}

// Returns the offset of the next line.
std::size_t LogFilter::take_line(std::string_view text, std::size_t within, std::optional<std::size_t> keyword) {
  const auto [start, end] = line_around(text, within);
  Kept kept{offset_ + start, {number_at(text, start)}};
  if (kept.line.number > follow_until_ || tracebacks_.size() > kMostOpenTracebacks) tracebacks_.clear();
  if (start == end) return end + 1;
  if (keyword && signatures_.may_claim_success(*keyword)) {
    before_success_ = last_lines_;
    add_last_lines(text.substr(0, start), before_success_);
  }
  kept.line.text = excerpt_of(text.substr(start, end - start), within - start);
  const LogSource source = log_source_of(kept.line.text);
  const auto frame = follow_traceback(source);
  kept.line.raised_at = frame.value_or("");
  if (frame || keyword || (kept.line.number <= kFirstLinesKept && kept_.size() < kFirstLinesKept)) {
    const std::size_t series = source.hash() * 31 + (frame ? 0 : 1 + keyword.value_or(SIZE_MAX / 2));
    keep(series, source, std::move(kept));
  }
  return end + 1;
}

// If the line is the exception that ends a traceback, returns the place where it was raised.
std::optional<std::string> LogFilter::follow_traceback(const LogSource& source) {
  const std::string_view body = source.body;
  if (body.starts_with("Traceback (most recent") || body.starts_with("Exception ignored ")) {
    Traceback& traceback = tracebacks_[source.hash()];
    traceback.open += body.starts_with('T') ? 1 : 0;
    traceback.is_ignored = traceback.is_ignored || body.starts_with('E');
    follow_until_ = number_ + kLongestTraceback;
    return std::nullopt;
  }
  const auto found = tracebacks_.find(source.hash());
  if (found == tracebacks_.end()) return std::nullopt;
  Traceback& traceback = found->second;
  const bool follows_a_frame = std::exchange(traceback.was_indented, body.starts_with(' ') || body.starts_with('\t'));
  if (trim(body).starts_with("File \"")) {
    traceback.frame = trim(body).substr(5);
    if (!contains(body, "-packages/") && !contains(body, "/lib/python")) traceback.own_frame = traceback.frame;
    follow_until_ = number_ + kLongestTraceback;
  }
  if (!is_exception(body.substr(0, body.find_last_not_of(" \t") + 1), follows_a_frame)) return std::nullopt;
  std::optional frame = traceback.own_frame.empty() ? traceback.frame : traceback.own_frame;
  if (frame->empty()) frame = "an unknown place";
  if (traceback.is_ignored) frame.reset();
  if (--traceback.open <= 0) tracebacks_.erase(found);
  return frame;
}

void LogFilter::keep(std::size_t series_id, const LogSource& source, Kept kept) {
  std::size_t most = 16384;  // lines for each series; a source that is not known may be many processes
  if (source.is_known()) most = source.is_a_process() ? 12 : 96;
  if (budget_.left < kScarceBudget) most = 2;
  const std::size_t cost = kept.line.text.size() + 2 * sizeof(Kept);
  const auto found = series_.find(series_id);
  if (found != series_.end() && (found->second.count >= most || cost > budget_.left)) {
    if (found->second.count > 1) kept_[found->second.last] = std::move(kept);
    return;
  }
  if (cost > budget_.left) {
    ++dropped_;
    return;
  }
  budget_.left -= cost;
  Series& series = series_[series_id];
  series = {series.count + 1, kept_.size()};
  kept_.push_back(std::move(kept));
}

// Most lines may be training steps. Only the last two matter, so each piece is searched from its end.
void LogFilter::find_steps_of(const Signature& signature, std::string_view text, std::string_view keyword,
                              std::vector<Step>& steps) const {
  int tries = 0;
  for (std::size_t end = text.size(); end > 0 && tries < kMostTriesForAStep && steps.size() < kStepsKept;) {
    const std::size_t start = end - std::min(end, kBlockForSteps);
    const auto block = text.substr(start, end - start + keyword.size() - 1);
    if (memmem(block.data(), block.size(), keyword.data(), keyword.size()) == nullptr) {
      end = start;
      continue;
    }
    const std::size_t within = start + block.rfind(keyword);
    const auto [from, to] = line_around(text, within);
    std::string line = excerpt_of(text.substr(from, to - from), within - from);
    const auto slots = signature.match(log_source_of(line).body);
    const std::string number(slots ? slots->at(static_cast<std::size_t>(Slot::sequence)) : "");
    if (slots && (steps.empty() || number.empty() || number != steps.back().number))
      steps.push_back({number, {from, {0, std::move(line)}}});
    end = from;
    ++tries;
  }
}

void LogFilter::find_last_steps(std::string_view text) {
  std::vector<Step> found;
  for (const Signature& signature : signatures_.all()) {
    if (signature.role != LineRole::progress) continue;
    for (const auto& keyword : signature.texts) {
      if (found.empty()) find_steps_of(signature, text, keyword, found);
    }
  }
  for (; !found.empty(); found.pop_back()) {
    Step& step = found.back();
    step.kept.line.number = number_ + count_newlines(text.substr(0, step.kept.offset));
    step.kept.offset += offset_;
    if (!steps_.empty() && !step.number.empty() && steps_.back().number == step.number) steps_.pop_back();
    steps_.push_back(std::move(step));
    if (steps_.size() > kStepsKept) steps_.pop_front();
  }
}

// The text's lines must have been counted up to its end, as these are numbered backwards.
void LogFilter::add_last_lines(std::string_view text, std::deque<Kept>& lines) const {
  std::vector<Kept> found;
  std::uint64_t number = number_;
  for (std::size_t end = text.size(); end > 0 && found.size() < kLastLinesKept;) {
    if (ends_line(text[end - 1])) {
      if (text[--end] == '\n') --number;
      continue;
    }
    const std::size_t start = line_around(text, end - 1).first;
    const auto line = text.substr(start, end - start);
    if (!trim(line).empty()) found.push_back({offset_ + start, {number, excerpt_of(line, 0)}});
    end = start;
  }
  std::move(found.rbegin(), found.rend(), std::back_inserter(lines));
  while (lines.size() > kLastLinesKept) lines.pop_front();
}

// Skips steps and lines with a keyword, which are kept by their own rules.
void LogFilter::keep_last_lines(std::deque<Kept>& lines) {
  for (auto each = lines.rbegin(); each != lines.rend(); ++each) {
    const std::string_view body = log_source_of(each->line.text).body;
    const auto candidates = signatures_.candidates_for(body, false);
    if (std::ranges::any_of(candidates, [&](const Signature* signature) {
          if (signature->role != LineRole::progress) return true;
          const auto is_there = [&](const std::string& text) { return contains(body, text); };
          return std::ranges::any_of(signature->texts, is_there) && signature->match(body);
        }))
      continue;
    const std::size_t cost = each->line.text.size() + 2 * sizeof(Kept);
    if (cost > budget_.left_for_last_lines && each != lines.rbegin()) return;
    budget_.left_for_last_lines -= std::min(cost, budget_.left_for_last_lines);
    kept_.push_back(std::move(*each));
  }
}

void LogFilter::finish(JobLog& log) {
  filter_text(unfinished_);
  keep_last_lines(last_lines_);
  keep_last_lines(before_success_);
  for (Step& step : steps_) kept_.push_back(std::move(step.kept));
  std::ranges::stable_sort(kept_, {}, &Kept::offset);
  const auto is_same_line = [](const Kept& a, const Kept& b) { return a.offset == b.offset; };
  kept_.erase(std::unique(kept_.begin(), kept_.end(), is_same_line), kept_.end());
  for (Kept& kept : kept_) log.excerpts.push_back(std::move(kept.line));
  if (dropped_ > 0 && log.problem.empty())
    log.problem = fmt::format("{} that may be relevant did not fit in memory", counted(dropped_, "line"));
}

}  // namespace starctl
