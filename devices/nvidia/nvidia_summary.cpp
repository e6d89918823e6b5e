#include "devices/nvidia/nvidia_summary.h"

#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

// "|   0  NVIDIA H200   On  |   00000000:83:00.0 Off |   0 |"
std::optional<Gpu> gpu_in_row(std::string_view row) {
  const auto cells = split(row, '|');
  if (cells.size() != 5) return std::nullopt;
  const auto left = split_words(cells[1]);
  const auto middle = split_words(cells[2]);
  const auto address = middle.empty() ? std::nullopt : parse_pci_address(middle.front());
  if (!address || left.size() < 3) return std::nullopt;
  Gpu gpu{.address = *address, .vendor = PciVendor::nvidia, .model = join({left.begin() + 1, left.end() - 1}, " ")};
  if (left.back() == "On" || left.back() == "Off") gpu.persistent = left.back() == "On";
  if (trim(cells[3]) == "Off") gpu.ecc_enabled = false;
  if (const auto errors = leading_count(cells[3])) {
    gpu.ecc_enabled = true;
    gpu.ecc = EccErrors{.uncorrected = *errors};
  }
  return gpu;
}

}  // namespace

std::optional<Reading<GpuReport>> read_nvidia_smi_summary(std::string_view text) {
  const auto table = text_after(text, "| NVIDIA-SMI ");
  if (table.empty()) return std::nullopt;
  Reading<GpuReport> reading;
  auto& gpus = reading.value.gpus;
  reading.value.driver = text_between(table, "Driver Version: ", " ");
  reading.tree.set("driver_version", reading.value.driver)
      .set("cuda_version", text_between(table, "CUDA Version: ", " "));
  FactTree& listed = reading.tree.list("gpus");
  for (const auto row : split_lines(table.substr(0, table.find("| Processes:")))) {
    const auto words = split_words(row);
    if (const auto gpu = gpu_in_row(trim(row))) {
      gpus.push_back(*gpu);
      listed.add("").set("pci_address", gpu->address).set("model", gpu->model);
    } else if (!gpus.empty() && words.size() > 2 && words[2].ends_with('C')) {
      gpus.back().temperature = leading_celsius(words[2]);
      listed.children.back().set("temperature", words[2]);
    }
    if (!gpus.empty() && contains(row, "ERR!")) gpus.back().unreadable = {"a field: ERR!"};
  }
  reading.value.attached = gpus.size();
  if (!contains(table, "| Processes:")) reading.cut_short = "it stops before the list of processes";
  return reading;
}

}  // namespace starctl
