#include "devices/host/system/kernel_events.h"

#include "core/text.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

using enum KernelEventKind;

constexpr std::uint64_t kFallenOffTheBus = 79;

struct KernelSignature {
  std::string_view mark;  // a substring, which is tested first because that is fast
  std::string_view pattern;
  KernelEventKind kind;
};

constexpr std::array<KernelSignature, 27> kSignatures = {{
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
    {"Filesystem has been shut down", "*", read_only_remount},
    {"Shutting down filesystem", "*", read_only_remount},
    {"uncorrectable hardware error", "*amdgpu*", uncorrected_error},
    {"AER: ", "*Uncorrect* (Fatal) error*", uncorrected_error},
    {"DPC: unmasked uncorrectable error", "*", uncorrected_error},
    {"Kernel panic", "*achine check*", uncorrected_error},
    {"Kernel panic", "*not syncing*", panic},
    {"RmInitAdapter failed", "*", device_trouble},
    {"mlx5_core", "*Fatal error*", device_trouble},
    {"GPU reset begin", "*", device_trouble},
    {"health compromised", "*", device_trouble},
    {"controller is down", "*", device_trouble},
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
  const auto device = rest.substr(0, rest.find_first_of(" )"));
  const auto address = parse_pci_address(device.starts_with("PCI:") ? device.substr(4) : device).value_or("");
  const bool is_sxid = contains(line, "SXid (");
  // The lines of detail that follow an SXid repeat its code.
  if (is_sxid && !contains(rest, "atal")) return std::nullopt;
  return KernelEvent{is_sxid ? sxid : xid, address, *code, contains(rest, " Fatal") || rest.ends_with(" Required)")};
}

}  // namespace

std::optional<KernelEvent> kernel_event_in(std::string_view line) {
  if (auto event = driver_event_in(line)) return event;
  if (contains(line, "NVRM: ") && contains(line, "fallen off the bus"))
    return KernelEvent{xid, first_address_in(line), kFallenOffTheBus};
  for (const auto& [mark, pattern, kind] : kSignatures) {
    if (!contains(line, mark) || !matches_wildcard(line, pattern)) continue;
    const bool names_part = kind == link_down || kind == uncorrected_error || kind == device_trouble;
    KernelEvent event{kind, names_part ? first_address_in(line) : ""};
    return kind == link_down && event.part.empty() ? std::nullopt : std::optional(event);
  }
  return std::nullopt;
}

}  // namespace starctl
