#include "devices/host/system/system_capture.h"

#include "devices/host/network/rdma_tools.h"
#include "devices/host/system/kernel_log.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl::embedded {
std::string_view container_script();
}  // namespace starctl::embedded

namespace starctl {
namespace {

constexpr std::string_view kMountItem = "mount ";

Result<std::string_view> only_file_of(const std::vector<Captured>& items, std::string_view name) {
  const auto item = complete_item(items, name);
  if (!item) return item.error();
  if ((*item)->files.empty()) return Error{"/proc is not mounted"};
  const CapturedFile& file = (*item)->files.front();
  if (!file.error.empty()) return Error{file.error};
  return trim(file.content);
}

Result<std::string> release_in(const std::vector<Captured>& items) {
  const auto text = only_file_of(items, "kernel.release");
  if (!text) return text.error();
  if (text->empty()) return Error{"the kernel's release is blank"};
  return std::string(*text);
}

// The kernel's log is a ring buffer. If its start was overwritten, the journal still has the lost warnings.
// Without permission to read the journal, journalctl may succeed and print nothing.
constexpr const char* kReadJournal = R"sh(ring=$(dmesg) || exit
case $ring in *'] Linux version '*) exit 0 ;; esac
[ -n "$(journalctl -k -q -n 1)" ] && journalctl -k -q -p warning -n 10000 -o short-monotonic)sh";

// Returns the journal's lines that are older than the ring buffer's first line, in dmesg's format.
std::string overwritten_lines(std::string_view journal, std::string_view ring) {
  const auto first_kept = seconds_since_boot(ring);
  std::string lines;
  if (!first_kept && !trim(ring).empty()) return lines;
  for (const auto line : split_lines(journal)) {
    if (const auto stamp = seconds_since_boot(line); stamp && (!first_kept || stamp < first_kept))
      lines += fmt::format("{} {}\n", line.substr(0, line.find(']') + 1), text_after(line, " kernel: "));
  }
  return lines;
}

Result<KernelLog> kernel_log_in(const std::vector<Captured>& items) {
  const auto text = output_of(items, "kernel.log");
  if (!text) return text.error();
  const auto uptime = only_file_of(items, "uptime");
  const auto seconds = uptime ? leading_count(*uptime) : std::nullopt;
  const auto journal = output_of(items, "kernel.journal");
  return parse_kernel_log(
      fmt::format("{}{}", journal ? overwritten_lines(*journal, *text) : "", *text),
      seconds ? std::optional<Millis>(std::chrono::seconds(*seconds % (1ULL << 40U))) : std::nullopt);
}

// Parses the soft or the hard limits in a /proc/PID/limits.
Result<ProcessLimits> parse_limits(std::string owner, std::string_view text, bool hard) {
  const auto memory = split_words(text_between(text, "Max locked memory", "\n"));
  const auto files = split_words(text_between(text, "Max open files", "\n"));
  if (memory.size() < 2 || files.size() < 2) return Error{fmt::format("the limits of {} are unreadable", owner)};
  const auto bytes = leading_count(memory[hard ? 1 : 0]);
  // Use the hard limit for open files. Any program may raise its soft limit to that, and NCCL does.
  return ProcessLimits{std::move(owner), bytes ? std::optional(Bytes{*bytes}) : std::nullopt, leading_count(files[1])};
}

// Jobs inherit their limits from the daemon that starts them, if there is one. Slurm raises the soft limits to its hard
// limits.
Result<ProcessLimits> job_limits_in(const std::vector<Captured>& items) {
  const auto processes = complete_item(items, "processes");
  const auto running = [&](const char* name) { return processes ? file_of(**processes, name) : nullptr; };
  if (const CapturedFile* slurmd = running("slurmd")) return parse_limits("slurmd", slurmd->content, true);
  for (const char* runtime : {"containerd", "crio"}) {
    if (running("kubelet") != nullptr && running(runtime) != nullptr)
      return parse_limits(runtime, running(runtime)->content, false);
  }
  const auto login = only_file_of(items, "limits");
  return login ? parse_limits("this login", *login, false) : login.error();
}

Result<HostClock> clock_in(const Capture& capture) {
  const auto text = output_of(capture.items, kClockItem);
  if (!text) return text.error();
  const auto read = parse_number<std::int64_t>(text->substr(0, text->find(' ')));
  if (!read || *read < 0) return Error{"the host did not report its time"};
  HostClock clock{Micros(*read) - capture.clock_answered, Micros(*read) - capture.asked};
  if (const auto error = parse_number<std::int64_t>(trim(text_after(*text, " ")))) clock.kernel_error = Micros(*error);
  return clock;
}

Result<Filesystem> filesystem_in(const CapturedFile& file) {
  const auto words = split_words(file.content);
  if (words.size() != 5) return Error{fmt::format("{}: {}", file.path, file.error)};
  const auto number = [&](std::size_t i) { return leading_count(words[i]).value_or(0); };
  return Filesystem{.path = file.path,
                    .available = {number(0)},
                    .size = {number(1)},
                    .free_inodes = number(2),
                    .inodes = number(3),
                    .read_only = words[4] == "ro"};
}

Result<std::vector<Filesystem>> local_disks_in(const Captured& item) {
  std::vector<Filesystem> disks;
  for (const CapturedFile& file : item.files) {
    if (const auto disk = filesystem_in(file)) disks.push_back(*disk);
  }
  if (disks.empty()) return Error{"no filesystem reported its size"};
  return disks;
}

Result<std::vector<Mount>> mounts_in(const std::vector<Captured>& items) {
  const auto text = only_file_of(items, "mounts");
  if (!text) return text.error();
  std::vector<Mount> mounts;
  for (const auto line : split_lines(*text)) {
    const auto words = split_words(line);
    if (words.size() > 2) mounts.push_back({replace_all(words[1], "\\040", " "), std::string(words[2])});
  }
  return mounts;
}

// What the container or pod named by --container can see.
Result<ContainerView> container_view_in(const std::vector<Captured>& items) {
  const auto item = complete_item(items, "container");
  if (!item) {
    const Captured* failed = find_item(items, "container");
    if (failed == nullptr) return item.error();
    return Error{replace_all(item.error().message, failed->command, "inspecting the container"), item.error().remedy,
                 item.error().kind};
  }
  const std::string_view text = (*item)->out;
  ContainerView view{.found = !text.starts_with("absent")};
  if (!view.found) return view;
  const auto limits = parse_limits("the container", text, false);
  if (!limits) return limits.error();
  view.memlock = limits->memlock;
  for (const auto line : split_lines(text)) {
    const auto words = split_words(line);
    view.gpus += starts_with_any(line, {"device nvidia", "device renderD"}) ? 1 : 0;
    view.verbs_devices += line.starts_with("device uverbs") ? 1 : 0;
    view.has_connection_manager |= line == "device rdma_cm";
    view.infiniband_ports += line == "layer InfiniBand" ? 1 : 0;
    const auto gid = words.size() > 2 && words[0] == "gid" ? gid_of(0, words[1], line) : std::nullopt;
    view.routable_gids += gid && gid->routable() ? 1 : 0;
  }
  return view;
}

}  // namespace

void add_system_items(const CapturePlan& plan, std::vector<CaptureItem>& items) {
  const std::vector<CaptureItem> own = {
      {"kernel.release", Source::files, {"/proc/sys/kernel/osrelease"}},
      {"kernel.log", Source::command, {"dmesg"}, Privilege::root_if_refused},
      {"kernel.journal",
       Source::command,
       {"sh", "-c", kReadJournal},
       Privilege::root_if_refused,
       {"/run/systemd/journal/socket"}},
      {"uptime", Source::files, {"/proc/uptime"}},
      {"limits", Source::files, {"/proc/self/limits"}},
      {"processes", Source::processes, {"slurmd", "kubelet", "containerd", "crio", "nv-fabricmanager"}},
      {"disks", Source::filesystems, {"/", "/tmp", "/var", "/dev/shm"}},
      {"mounts", Source::files, {"/proc/self/mounts"}},
  };
  items.insert(items.end(), own.begin(), own.end());
  for (const auto& path : plan.mounts)
    items.push_back({fmt::format("{}{}", kMountItem, path), Source::filesystems, {path}});
  if (plan.container.empty()) return;
  items.push_back({"container",
                   Source::command,
                   {"sh", "-c", std::string(embedded::container_script()), "sh", plan.container},
                   Privilege::root});
}

void read_system_capture(const Capture& capture, DeviceFacts& facts) {
  const auto& items = capture.items;
  facts.kernel_release = release_in(items);
  facts.kernel_log = kernel_log_in(items);
  facts.limits = job_limits_in(items);
  facts.clock = clock_in(capture);
  facts.local_disks = parse_item(items, "disks", local_disks_in);
  facts.mounts = mounts_in(items);
  facts.container = container_view_in(items);
  for (const Captured& item : items) {
    if (!item.name.starts_with(kMountItem)) continue;
    const bool answered = complete_item(items, item.name) && !item.files.empty();
    facts.required_mounts.emplace(item.name.substr(kMountItem.size()),
                                  answered ? filesystem_in(item.files.front()) : Error{"it does not answer"});
  }
}

}  // namespace starctl
