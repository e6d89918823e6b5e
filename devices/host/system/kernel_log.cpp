#include "devices/host/system/kernel_log.h"

#include <algorithm>
#include <map>

#include "devices/host/system/kernel_events.h"
#include "devices/parsing/outline.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

using enum KernelEventKind;

constexpr std::size_t kMostAgesKept = 64;

std::optional<double> seconds_since_boot(std::string_view line) {
  return line.starts_with('[') ? parse_number<double>(trim(text_between(line, "[", "]"))) : std::nullopt;
}

void note_age(std::string_view line, Millis uptime, KernelEvent& event) {
  const double seconds = seconds_since_boot(line).value_or(-1);
  if (!(seconds >= 0 && seconds < 1e12)) return;
  if (event.ages.size() == kMostAgesKept) event.ages.erase(event.ages.begin());
  event.ages.push_back(uptime - Millis(static_cast<std::int64_t>(seconds * 1000)));
}

bool has_kernel_stamp(std::string_view line) {
  const Keys stamps = {"kern  :*", "[??? ??? ?? ??:??:?? ????] *", "???\?-?\?-??T??:??:??,??????*", "<?>[*] *",
                       "* kernel: *"};
  const auto fields = split(line.substr(0, line.find(';')), ',');
  const bool is_kmsg =
      contains(line, ";") && fields.size() >= 4 && leading_count(fields[0]) && leading_count(fields[2]);
  return is_kmsg || (seconds_since_boot(line) && contains(text_between(line, "[", "]"), ".")) ||
         std::any_of(stamps.begin(), stamps.end(), [&](auto stamp) { return matches_wildcard(line, stamp); });
}

// Where and when a line was logged, in a form that sorts by time. Both are blank for dmesg's own stamps.
struct Origin {
  std::string host;
  std::string time;
};

Origin origin_of(std::string_view line) {
  if (line.starts_with('[') || !contains(line, " kernel: ")) return {};
  const auto words = split_words(line.substr(0, line.find(" kernel: ")));
  if (words.size() < 4) return {std::string(words.back()), std::string(words.front())};
  const auto month = std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec").find(words[0]);
  return {std::string(words.back()),
          fmt::format("{}{}{}{}", 100 + month % 100, words[1].size() == 1 ? "0" : "", words[1], words[2])};
}

// The same words stand in /proc/version and in people's prose, without a stamp, and within drivers' messages.
bool starts_a_boot(std::string_view line) {
  const auto at = line.find("Linux version ");
  if (at == std::string_view::npos || !leading_count(text_after(line, "Linux version "))) return false;
  auto before = trim(line.substr(0, at));
  while (before.ends_with(']') && contains(before, "[") && is_digit(before[before.size() - 2]))
    before = trim(before.substr(0, before.rfind('[')));
  const bool is_of_syslog = before.ends_with(" kernel:") && !contains(before, ": ");
  const bool is_one_stamp = !contains(before, " ") && before.find_first_of(",<") != std::string_view::npos;
  return has_kernel_stamp(line) &&
         (before.empty() || is_of_syslog || is_one_stamp || matches_wildcard(before, "kern  :??????:"));
}

class LogReader {
 public:
  explicit LogReader(std::optional<Millis> uptime) : uptime_(uptime) {}

  void read(std::string_view line) {
    ++log.lines;
    if (starts_a_boot(line) || (after_boot_mark_ && has_kernel_stamp(line))) note_boot(origin_of(line));
    after_boot_mark_ = line.starts_with("-- Boot ") || line.starts_with("-- Reboot --");
    // At boot the firmware hands over the error that ended the boot before.
    of_last_boot_ =
        contains(line, "Error records from previous boot") || (of_last_boot_ && contains(line, "[Hardware Error]"));
    if (auto event = kernel_event_in(line)) {
      if (of_last_boot_) event->kind = machine_check;
      add(*event, line);
    }
  }

  KernelLog log;

 private:
  // Another host's boot clears nothing, and neither does an earlier one, as `journalctl -r` lists them.
  void note_boot(const Origin& boot) {
    const auto precedes = [&](const auto& latest) { return latest.first == boot.host && latest.second <= boot.time; };
    if (!std::all_of(latest_of_host_.begin(), latest_of_host_.end(), precedes)) return;
    for (const KernelEvent& cleared : std::exchange(log.events, {})) log.before_boot += cleared.count;
    places_.clear();
    latest_of_host_.clear();
  }

  void add(const KernelEvent& found, std::string_view line) {
    const auto [place, is_new] =
        places_.try_emplace({found.kind, found.part, found.code, found.fatal}, log.events.size());
    if (is_new) log.events.push_back(found);
    KernelEvent& event = log.events[place->second];
    if (event.count++ == 0) event.first_line = line.substr(0, 300);
    if (uptime_) note_age(line, *uptime_, event);
    const auto [host, time] = origin_of(line);
    latest_of_host_[host] = std::max(latest_of_host_[host], time);
  }

  std::optional<Millis> uptime_;
  std::map<std::tuple<KernelEventKind, std::string, std::uint64_t, bool>, std::size_t> places_;
  std::map<std::string, std::string> latest_of_host_;
  bool after_boot_mark_ = false;
  bool of_last_boot_ = false;
};

KernelLog log_of_lines(const std::vector<std::string_view>& lines, std::optional<Millis> uptime) {
  LogReader reader(uptime);
  for (const auto line : lines) {
    if (!trim(line).empty()) reader.read(trim(line));
  }
  return std::move(reader.log);
}

}  // namespace

Result<KernelLog> parse_kernel_log(std::string_view text, std::optional<Millis> uptime) {
  const auto lines = split_lines(text);
  KernelLog log = log_of_lines(lines, uptime);
  // BusyBox prints no stamps where printk.time is off.
  const auto is_the_kernels = [](auto line) {
    return has_kernel_stamp(trim(line)) || line.starts_with("Linux version ");
  };
  if (log.lines > 0 && log.events.empty() && std::none_of(lines.begin(), lines.end(), is_the_kernels))
    return Error{"what dmesg printed is not a kernel log", "Run `dmesg` on the host, and see what stands in for it."};
  return log;
}

std::string_view host_of_kernel_line(std::string_view line) {
  const auto before = line.substr(0, std::min(line.find(" kernel: "), line.size()));
  const auto space = before.rfind(' ');
  // After dmesg's own stamp, the words are those of a message.
  const bool is_in_a_message = line.starts_with('[') && space != line.find("] ") + 1;
  if (before.size() == line.size() || space == std::string_view::npos || is_in_a_message || contains(before, ": "))
    return "";
  return before.substr(space + 1);
}

std::vector<const char*> later_kernel_logs(std::string_view text) {
  std::vector<const char*> starts;
  if (!contains(text, "Linux version ")) return starts;
  bool has_one = false;
  for (const auto whole : split_lines(text)) {
    const auto line = trim(whole);
    const bool is_a_boot = starts_a_boot(line);
    if (is_a_boot && has_one && origin_of(line).host.empty()) starts.push_back(whole.data());
    has_one = has_one || is_a_boot || kernel_event_in(line);
  }
  return starts;
}

std::vector<std::string_view> lines_around_kernel_log(std::string_view text) {
  constexpr std::size_t kLengthOfAMonth = 3;
  const auto lines = split_lines(text);
  const auto is_stamped = [](std::string_view line) { return has_kernel_stamp(trim(line)); };
  const auto first = std::find_if(lines.begin(), lines.end(), is_stamped);
  if (first == lines.end()) return {};
  const auto last = std::prev(std::find_if(lines.rbegin(), lines.rend(), is_stamped).base());
  std::vector<std::string_view> around;
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    const std::string_view nearest = trim(line < first ? *first : *last);
    if ((line < first || line > last) && !trim(*line).empty() &&
        !trim(*line).starts_with(nearest.substr(0, kLengthOfAMonth)) && !read_kernel_log(*line))
      around.push_back(*line);
  }
  return around;
}

std::optional<Reading<KernelLog>> read_kernel_log(std::string_view text) {
  const auto lines = split_lines(text);
  Reading<KernelLog> reading{log_of_lines(lines, std::nullopt)};
  const KernelLog& log = reading.value;
  const auto stamped = static_cast<std::size_t>(
      std::count_if(lines.begin(), lines.end(), [](auto line) { return has_kernel_stamp(trim(line)); }));
  if (log.events.empty() && log.before_boot == 0 && stamped * 2 <= log.lines) return std::nullopt;
  reading.tree.set("lines", fmt::to_string(log.lines)).set("events_before_last_boot", fmt::to_string(log.before_boot));
  FactTree& events = reading.tree.list("events");
  for (const KernelEvent& event : log.events) {
    FactTree& row = events.add("").set("kind", name_of(event.kind)).set("count", fmt::to_string(event.count));
    if (!event.part.empty()) row.set("pci_address", event.part);
    if (event.code != 0) row.set("code", fmt::to_string(event.code));
    row.set("first_line", event.first_line);
  }
  if (std::any_of(lines.begin(), lines.end(),
                  [](auto line) { return contains(line, "NVRM: Xid") && !contains(text_after(line, "): "), ","); }))
    reading.cut_short = "an Xid's line is cut or wrapped before its code";
  return reading;
}

}  // namespace starctl
