#include "playbooks/inspect/gaps.h"

#include <algorithm>

#include "core/text.h"
#include "devices/host/system/kernel_log.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

constexpr std::size_t kLongestQuotedLine = 200;

bool is_command_error(std::string_view line) {
  return matches_any_wildcard(
      line, {"*command not found*", "^C*", "*Operation not permitted*", "*Permission denied*",
             "*No such file or directory", "Error: *", "Unable to *", "Killed", "Segmentation fault*", "ssh: *"});
}

// What NVIDIA's tools print in place of a value.
bool reports_broken_gpu(std::string_view line) {
  return contains_any(line, {"[GPU requires reset]", "[GPU is lost]", "[Unknown Error]"});
}

// This leaves out ERROR and FATAL, because healthy tools print those words too.
bool reports_failure(std::string_view line) {
  return contains_any(line, {"FAILED", "NO-CARRIER", "(Down)", "state DOWN"}) || line.ends_with("FAIL") ||
         line.ends_with("FAULTY");
}

bool reports_any_error(std::string_view line) {
  return reports_failure(line) || contains_any(line, {"FAILURE", "FATAL", "ERROR", "ERR!", "CRITICAL"});
}

std::string quote_of(std::string_view line) { return std::string(trim(line).substr(0, kLongestQuotedLine)); }

bool is_same(const FactTree& a, const FactTree& b) {
  return a.key == b.key && a.text == b.text && std::ranges::equal(a.children, b.children, is_same);
}

// Whether the readers produce the same facts when these lines are removed from the output.
bool are_ignored(const std::vector<std::string_view>& lines, std::string_view output,
                 std::span<const PastedOutput> read, ReadAs read_as) {
  std::string rest;
  const char* next = output.data();
  for (const auto line : lines) {
    rest.append(next, line.data());
    next = line.data() + line.size();
  }
  rest.append(next, output.data() + output.size());
  return std::ranges::all_of(read, [&](const PastedOutput& each) {
    if (each.subject == PasteSubject::kernel) return true;
    const auto again = read_as(each.kind, rest);
    return again && is_same(again->tree, each.tree);
  });
}

// Another command's output may be joined to one that is read, with no prompt between them.
void note_joined_text(std::string_view output, std::span<const PastedOutput> read, ReadAs read_as, PastedHost& host) {
  const bool has_log = std::ranges::count(read, PasteSubject::kernel, &PastedOutput::subject) > 0;
  const bool is_only_a_log = has_log && read.size() == 1;
  const auto lines = has_log ? lines_around_kernel_log(output) : split_lines(output);
  std::vector<std::string_view> alarms;
  std::ranges::copy_if(lines, std::back_inserter(alarms), reports_failure, trim);
  if (!alarms.empty() && are_ignored(alarms, output, read, read_as)) {
    host.unread.push_back({quote_of(alarms.front()), is_only_a_log ? lines.size() : alarms.size(), true});
  } else if (is_only_a_log && !lines.empty()) {
    host.unread.push_back({quote_of(lines.front()), lines.size()});
  }
}

}  // namespace

void note_gaps(std::string_view output, std::span<const PastedOutput> read, ReadAs read_as, PastedHost& host) {
  constexpr std::size_t kLongestComplaint = 6;
  const auto lines = split_lines(trim(output));
  if (lines.empty()) return;
  host.last_output_line = quote_of(lines.back());
  const bool has_gpus = std::ranges::count(read, PasteSubject::gpus, &PastedOutput::subject) > 0;
  for (const auto whole : lines) {
    const auto line = trim(whole);
    if (line.starts_with("ibpanic:") || (read.empty() && lines.size() <= kLongestComplaint && is_command_error(line)))
      return host.failures.push_back(quote_of(line));
    if ((!has_gpus && reports_broken_gpu(line)) || (read.empty() && reports_any_error(line)))
      return host.unread.push_back({quote_of(line), read.empty() ? lines.size() : 1, true});
  }
  if (read.empty()) return host.unread.push_back({quote_of(lines.front()), lines.size()});
  note_joined_text(output, read, read_as, host);
}

}  // namespace starctl
