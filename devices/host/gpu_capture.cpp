#include "devices/host/gpu_capture.h"

#include <algorithm>

#include "core/text.h"
#include "devices/parsing/captured_items.h"
#include "evidence/device_facts.h"

namespace starctl {

namespace {

const GpuVendor* vendor_in_capture(const std::vector<Captured>& items, const DeviceFacts& facts, GpuVendors vendors) {
  for (const GpuVendor& vendor : vendors) {
    if (facts.pci.or_empty().has_gpu_of(vendor.pci_vendor)) return &vendor;
  }
  const auto found = std::ranges::find_if(vendors, [&](const auto& each) { return each.is_in_capture(items, facts); });
  return found == vendors.end() ? nullptr : &*found;
}

// If the report is missing, both facts must say why.
void explain_missing_report(DeviceFacts& facts) {
  if (facts.gpus) return;
  if (!facts.gpu_response) {
    facts.gpus = facts.gpu_response.error();
  } else if (!facts.gpu_response->complaint.empty()) {
    facts.gpus = Error{"the GPUs could not be read: " + facts.gpu_response->complaint, "See gpu.responds."};
  } else {
    facts.gpu_response = facts.gpus.error();
  }
}

// If a vendor cannot list processes, its item lists its GPUs instead, so that a host without any can still be idle.
CaptureItem process_item_of(const GpuVendor& vendor) {
  if (vendor.processes) return vendor.processes->item;
  const auto id = static_cast<unsigned>(vendor.pci_vendor);
  return {fmt::format("gpus.{:04x}", id),
          Source::command,
          {"sh", "-c", fmt::format("grep -lsE '^pci:v{:08X}.*bc(03|12)' /sys/bus/pci/devices/*/modalias; true", id)}};
}

}  // namespace

void read_gpu_capture(const std::vector<Captured>& items, DeviceFacts& facts, GpuVendors vendors) {
  if (const GpuVendor* vendor = vendor_in_capture(items, facts, vendors)) {
    vendor->read_gpus(items, facts);
    explain_missing_report(facts);
  } else {
    facts.gpus = facts.pci ? Fact<GpuReport>(GpuReport{}) : facts.pci.error();
    facts.gpu_response = facts.pci ? Fact<GpuResponse>(GpuResponse{}) : facts.pci.error();
  }
  for (const GpuVendor& vendor : vendors) {
    if (vendor.platform) vendor.platform->read(items, facts);
  }
}

Result<GpuResponse> gpu_tool_response(const std::vector<Captured>& items, std::string_view tool) {
  const Captured* item = find_item(items, tool);
  if (item != nullptr && item->end == CaptureEnd::timed_out) return GpuResponse{fmt::format("{} hangs", tool)};
  for (const Captured& other : items) {
    if (other.end == CaptureEnd::timed_out && other.command.starts_with(fmt::format("{} ", tool)))
      return GpuResponse{fmt::format("`{}` hangs", other.command)};
  }
  if (const auto whole = complete_item(items, tool); !whole) return whole.error();
  return GpuResponse{};
}

std::vector<CaptureItem> gpu_process_items(GpuVendors vendors) {
  std::vector<CaptureItem> items(vendors.size());
  std::ranges::transform(vendors, items.begin(), process_item_of);
  return items;
}

std::optional<Error> find_gpu_process(const std::vector<Captured>& items, GpuVendors vendors) {
  std::optional<Error> unknown;
  for (const GpuVendor& vendor : vendors) {
    const auto text = output_of(items, process_item_of(vendor).name);
    if (!text) {
      unknown = text.error();
    } else if (!trim(*text).empty()) {
      if (vendor.processes)
        return Error{fmt::format("a process is using its GPUs: {}", last_line(*text)), "", ErrorKind::job_running};
      unknown = vendor.unsupported(GpuProcessQuery::kCapability);
    }
  }
  return unknown;
}

}  // namespace starctl
