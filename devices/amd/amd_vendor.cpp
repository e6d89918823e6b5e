#include "devices/amd/amd_vendor.h"

#include "devices/amd/rocm_smi.h"
#include "devices/host/gpu_capture.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl {

namespace {

// amdgpu has one file of ECC counts for each block of the GPU. Each reads like "ue: 0\nce: 0".
void add_amd_ecc(const std::vector<Captured>& items, GpuReport& report) {
  const auto item = complete_item(items, "amd.ras");
  if (!item) return;
  auto entries = entries_under("/sys/bus/pci/devices/", {*item});
  for (Gpu& gpu : report.gpus) {
    for (const auto& [file, counts] : entries[gpu.address]) {
      const auto uncorrected = leading_count(text_after(counts, "ue:"));
      const auto corrected = leading_count(text_after(counts, "ce:"));
      if (!uncorrected || !corrected) {
        gpu.ecc.reset();
        break;
      }
      EccErrors sum = gpu.ecc.value_or(EccErrors{});
      sum.uncorrected += *uncorrected;
      sum.corrected += *corrected;
      gpu.ecc = sum;
    }
  }
}

void add_amd_items(const CapturePlan& /*plan*/, std::vector<CaptureItem>& items) {
  items.push_back({"rocm-smi", Source::command, {"rocm-smi", "--showallinfo", "--json"}});
  items.push_back({"amd.ras", Source::files, {"/sys/bus/pci/devices/*/ras/*_err_count"}});
}

bool is_amd_in_capture(const std::vector<Captured>& items, const DeviceFacts& facts) {
  if (!facts.pci && !is_not_installed(items, "rocm-smi")) return true;
  const Captured* item = find_item(items, "rocm-smi");
  return item != nullptr && read_rocm_smi(item->out);
}

void read_amd_gpus(const std::vector<Captured>& items, DeviceFacts& facts) {
  facts.gpu_response = gpu_tool_response(items, "rocm-smi");
  facts.gpus = read_complete(output_of(items, "rocm-smi"), read_rocm_smi, "rocm-smi");
  if (facts.gpus) add_amd_ecc(items, *facts.gpus);
}

}  // namespace

GpuVendor amd_gpu_vendor() {
  const CaptureItem processes{.name = "amdgpu",
                              .source = Source::command,
                              .arguments = {"sh", "-c", "ls /sys/class/kfd/kfd/proc 2>/dev/null; true"},
                              .only_if = {"/sys/class/kfd"}};
  return {.name = "AMD",
          .pci_vendor = PciVendor::amd,
          .lspci_name = "Advanced Micro Devices, Inc. [AMD/ATI]",
          .kernel_module = "amdgpu",
          .has_internal_pcie_switch = true,
          .may_report_hot_spot = true,
          .tool = "rocm-smi",
          .add_capture_items = add_amd_items,
          .is_in_capture = is_amd_in_capture,
          .read_gpus = read_amd_gpus,
          .processes = GpuProcessQuery{"/sys/class/kfd", processes}};
}

}  // namespace starctl
