#include "formats/system/kernel_log.h"

#include <algorithm>
#include <map>

#include "formats/outline.h"

namespace starctl {
namespace {

using enum KernelEventKind;

constexpr std::uint64_t kFallenOffTheBus = 79;
constexpr std::size_t kMostAgesKept = 64;

struct Signature {
  std::string_view mark;  // looked for first, as that is quick
  std::string_view pattern;
  KernelEventKind kind;
};

constexpr std::array<Signature, 15> kSignatures = {{
    {"mce: Uncorrected hardware memory error", "*", uncorrected_error},
    {"[Hardware Error]", "*Machine Check Exception*", uncorrected_error},
    {"[Hardware Error]: Uncorrected", "*", uncorrected_error},
    {"[Hardware Error]: event severity: fatal", "*", uncorrected_error},
    {"EDAC MC", "*: * UE *", uncorrected_error},
    {"PCIe Bus Error: severity=Uncorrect", "* (Fatal)*", uncorrected_error},
    {"[Hardware Error]: Machine check events logged", "*", machine_check},
    {"[Hardware Error]: event severity: ", "*", machine_check},
    {"nvidia-peermem", "*ERROR*", peer_memory},
    {" blocked for more than ", "*INFO: task *", hung_task},
    {"BUG: soft lockup", "*", hung_task},
    {"ut of memory: Kill", "*", oom_kill},
    {"Remounting filesystem read-only", "*", read_only_remount},
    {"Link down", "*", link_down},
    {"Link DOWN", "*", link_down},
}};

std::string first_address_in(std::string_view line) {
  for (auto word : split_words(line)) {
    if (word.ends_with(':')) word.remove_suffix(1);
    if (const auto address = word.size() >= 12 ? parse_pci_address(word) : std::nullopt) return *address;
  }
  return "";
}

// "Xid (PCI:0000:19:00): 48, ..." and "SXid (PCI:0000:c1:00.0): 28006, Non-fatal, ...".
std::optional<KernelEvent> driver_event_in(std::string_view line) {
  const auto rest = text_after(line, "Xid (");
  const auto code = leading_count(text_after(rest, "): "));
  if (!code) return std::nullopt;
  const auto place = rest.substr(0, rest.find_first_of(" )"));
  const auto address = parse_pci_address(place.starts_with("PCI:") ? place.substr(4) : place).value_or("");
  const bool of_switch = contains(line, "SXid (");
  // The lines of detail that follow an SXid repeat its code.
  if (of_switch && !contains(rest, "atal")) return std::nullopt;
  return KernelEvent{of_switch ? sxid : xid, address, *code, contains(rest, " Fatal")};
}

std::optional<KernelEvent> event_in(std::string_view line) {
  if (auto event = driver_event_in(line)) return event;
  if (contains(line, "NVRM: ") && contains(line, "fallen off the bus"))
    return KernelEvent{xid, first_address_in(line), kFallenOffTheBus};
  for (const auto& [mark, pattern, kind] : kSignatures) {
    if (!contains(line, mark) || !matches_wildcard(line, pattern)) continue;
    const bool names_part = kind == link_down || kind == uncorrected_error;
    KernelEvent event{kind, names_part ? first_address_in(line) : ""};
    return kind == link_down && event.part.empty() ? std::nullopt : std::optional(event);
  }
  return std::nullopt;
}

std::optional<double> seconds_since_boot(std::string_view line) {
  return line.starts_with('[') ? parse_number<double>(trim(text_between(line, "[", "]"))) : std::nullopt;
}

bool starts_boot(std::string_view line) {
  return (contains(line, "Linux version ") && leading_count(text_after(line, "Linux version "))) ||
         line.starts_with("-- Boot ") || line.starts_with("-- Reboot --");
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

}  // namespace

KernelLog parse_kernel_log(std::string_view text, std::optional<Millis> uptime) {
  KernelLog log;
  std::map<std::tuple<KernelEventKind, std::string, std::uint64_t, bool>, std::size_t> places;
  for (const auto whole : split_lines(text)) {
    const auto line = trim(whole);
    log.lines += line.empty() ? 0 : 1;
    if (starts_boot(line)) {
      for (const KernelEvent& cleared : std::exchange(log.events, {})) log.before_boot += cleared.count;
      places.clear();
    }
    const auto found = event_in(line);
    if (!found) continue;
    const auto [place, is_new] =
        places.try_emplace({found->kind, found->part, found->code, found->fatal}, log.events.size());
    if (is_new) log.events.push_back(*found);
    KernelEvent& event = log.events[place->second];
    if (event.count++ == 0) event.first_line = line.substr(0, 300);
    if (const auto seconds = seconds_since_boot(line); seconds && uptime && *seconds < 1e12) {
      if (event.ages.size() == kMostAgesKept) event.ages.erase(event.ages.begin());
      event.ages.push_back(*uptime - Millis(static_cast<std::int64_t>(*seconds * 1000)));
    }
  }
  return log;
}

std::optional<Reading<KernelLog>> read_kernel_log(std::string_view text) {
  Reading<KernelLog> reading{parse_kernel_log(text, std::nullopt)};
  const KernelLog& log = reading.value;
  const auto lines = split_lines(text);
  const auto stamped = static_cast<std::size_t>(
      std::count_if(lines.begin(), lines.end(), [](auto line) { return has_kernel_stamp(trim(line)); }));
  if (log.events.empty() && log.before_boot == 0 && stamped * 2 <= log.lines) return std::nullopt;
  reading.tree.set("lines", concat(log.lines)).set("events_before_last_boot", concat(log.before_boot));
  FactTree& events = reading.tree.list("events");
  for (const KernelEvent& event : log.events) {
    FactTree& row = events.add("").set("kind", name_of(event.kind)).set("count", concat(event.count));
    if (!event.part.empty()) row.set("pci_address", event.part);
    if (event.code != 0) row.set("code", concat(event.code));
    row.set("first_line", event.first_line);
  }
  const auto end = last_line(text);
  if (contains(end, "Xid") && !contains(text_after(end, "): "), ","))
    reading.cut_short = "it stops inside an Xid's line";
  return reading;
}

}  // namespace starctl
