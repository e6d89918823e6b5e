#include "formats/host_capture.h"

#include "core/text.h"
#include "formats/captured_items.h"
#include "formats/hwloc_xml.h"
#include "formats/kernel_log.h"
#include "formats/sysfs.h"

namespace starctl {
namespace {

std::vector<std::string> under(std::string_view folder, std::initializer_list<std::string_view> files) {
  std::vector<std::string> globs;
  for (const auto file : files) globs.push_back(concat(folder, file));
  return globs;
}

Result<std::string_view> text_of(const std::vector<Captured>& items, std::string_view name) {
  const auto item = whole_item(items, name);
  if (!item) return item.error();
  return std::string_view((*item)->out);
}

Result<std::string_view> only_file_of(const std::vector<Captured>& items, std::string_view name) {
  const auto item = whole_item(items, name);
  if (!item) return item.error();
  if ((*item)->files.empty()) return Error{"/proc is not mounted"};
  const CapturedFile& file = (*item)->files.front();
  if (!file.error.empty()) return Error{file.error};
  return std::string_view(file.content);
}

template <class T>
Result<T> parsed(const Result<std::string_view>& text, Result<T> (*parse)(std::string_view)) {
  return text ? parse(*text) : text.error();
}

Result<std::string> parse_release(std::string_view text) {
  if (trim(text).empty()) return Error{"the kernel's release is blank"};
  return std::string(trim(text));
}

Result<LockedMemoryLimit> parse_limits(std::string_view text) {
  for (const auto line : split_lines(text)) {
    const auto words = split_words(line);
    if (!line.starts_with("Max locked memory") || words.size() < 4) continue;
    if (words[3] == "unlimited") return LockedMemoryLimit{};
    if (const auto bytes = parse_number<std::uint64_t>(words[3])) return LockedMemoryLimit{Bytes{*bytes}};
  }
  return Error{"/proc/self/limits has no line for locked memory"};
}

}  // namespace

const std::vector<CaptureItem>& host_capture_items() {
  // Apart, so that a driver that hangs in one costs only that one.
  static const std::vector<CaptureItem> items = {
      {"net", Source::files, under("/sys/class/net/*/", {"operstate", "carrier", "flags", "speed", "mtu"})},
      {"net.links", Source::links, {"/sys/class/net/*/device", "/sys/class/infiniband/*/device"}},
      {"net.addresses", Source::addresses},
      {"infiniband", Source::files, under("/sys/class/infiniband/*/ports/1/", {"state", "phys_state", "rate"})},
      {"pci", Source::files,
       under("/sys/bus/pci/", {"devices/*/class", "devices/*/vendor", "devices/*/current_link_*",
                               "devices/*/max_link_*", "slots/*/address"})},
      {"pci.links", Source::links, under("/sys/bus/pci/devices/", {"*", "*/physfn"})},
      {"topology", Source::topology},
      {"kernel.release", Source::files, {"/proc/sys/kernel/osrelease"}},
      {"kernel.log", Source::command, {"dmesg"}, true},
      {"limits", Source::files, {"/proc/self/limits"}},
  };
  return items;
}

void read_host_capture(const std::vector<Captured>& items, DeviceFacts& facts) {
  facts.interfaces = read_interfaces(items);
  facts.pci = read_pci_devices(items);
  facts.slots = read_pci_slots(items);
  facts.topology = parsed(text_of(items, "topology"), parse_hwloc_xml);
  facts.kernel_release = parsed(only_file_of(items, "kernel.release"), parse_release);
  facts.kernel_log = parsed(text_of(items, "kernel.log"), parse_kernel_log);
  facts.memlock = parsed(only_file_of(items, "limits"), parse_limits);
}

}  // namespace starctl
