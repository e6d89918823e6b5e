#include "devices/host/gpu_capture.h"

#include <algorithm>

#include "devices/amd/rocm_smi.h"
#include "devices/nvidia/dcgmi.h"
#include "devices/nvidia/fabric_manager_log.h"
#include "devices/nvidia/gpu_matrix.h"
#include "devices/nvidia/nvidia_smi.h"
#include "devices/nvidia/nvlink.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

bool has_gpu_on_bus(const DeviceFacts& facts, PciVendor vendor) {
  return facts.pci && std::any_of(facts.pci->devices.begin(), facts.pci->devices.end(), [&](const PciDevice& device) {
           return device.kind == PciKind::gpu && device.vendor == vendor;
         });
}

Result<GpuResponse> response_of(const std::vector<Captured>& items, std::string_view tool, const DeviceFacts& facts) {
  const Captured* item = find_item(items, tool);
  if (item != nullptr && item->end == CaptureEnd::timed_out) return GpuResponse{fmt::format("{} hangs", tool)};
  for (const Captured& other : items) {
    if (other.end == CaptureEnd::timed_out && other.command.starts_with(fmt::format("{} ", tool)))
      return GpuResponse{fmt::format("`{}` hangs", other.command)};
  }
  const auto complaint = item == nullptr ? std::nullopt : read_nvidia_smi_complaint(item->out + item->err);
  // nvidia-smi's manual gives these, and it may print a whole report beside them.
  const std::map<int, std::string_view> faults = {{8, "a GPU's power cables are not attached"},
                                                  {10, "a GPU has an interrupt issue"},
                                                  {14, "an infoROM is corrupted"},
                                                  {15, "a GPU has fallen off the bus"}};
  if (!complaint && item != nullptr && tool == "nvidia-smi" && faults.contains(item->exit_status))
    return GpuResponse{fmt::format("nvidia-smi exits with {}: {}", item->exit_status, faults.at(item->exit_status))};
  if (!complaint) return whole_item(items, tool) ? Result<GpuResponse>(GpuResponse{}) : whole_item(items, tool).error();
  // A login node often has the tool and no GPU.
  const bool no_driver = !contains(complaint->value.complaint, "device handle") && complaint->value.address.empty();
  if (no_driver && facts.pci && !has_gpu_on_bus(facts, PciVendor::nvidia))
    return Error{"no GPU is on the PCI bus, and nvidia-smi says: " + complaint->value.complaint,
                 "If this host should have GPUs, name its profile.", ErrorKind::not_installed};
  return complaint->value;
}

void read_gpus(const std::vector<Captured>& items, DeviceFacts& facts) {
  const bool nvidia = has_gpu_on_bus(facts, PciVendor::nvidia) || !is_not_installed(items, "nvidia-smi");
  if (!nvidia && !has_gpu_on_bus(facts, PciVendor::amd) && (is_not_installed(items, "rocm-smi") || facts.pci)) {
    const Captured* rocm = find_item(items, "rocm-smi");
    if (rocm == nullptr || !read_rocm_smi(rocm->out)) {
      facts.gpus = facts.pci ? Fact<GpuReport>(GpuReport{}) : facts.pci.error();
      facts.gpu_response = facts.pci ? Fact<GpuResponse>(GpuResponse{}) : facts.pci.error();
      return;
    }
  }
  const bool amd = !nvidia || (has_gpu_on_bus(facts, PciVendor::amd) && !has_gpu_on_bus(facts, PciVendor::nvidia));
  const std::string_view tool = amd ? "rocm-smi" : "nvidia-smi";
  facts.gpu_response = response_of(items, tool, facts);
  const Captured* item = find_item(items, tool);
  const bool reported =
      item != nullptr && item->end == CaptureEnd::complete && contains(item->out, "</nvidia_smi_log>");
  facts.gpus = read_whole(reported ? std::string_view(item->out) : output_of(items, tool),
                          amd ? read_rocm_smi : read_nvidia_smi_xml, tool);
  if (facts.gpus) return;
  if (!facts.gpu_response) {
    facts.gpus = facts.gpu_response.error();
  } else if (!facts.gpu_response->complaint.empty()) {
    facts.gpus = Error{"the GPUs could not be read: " + facts.gpu_response->complaint, "See gpu.responds."};
  } else {
    facts.gpu_response = facts.gpus.error();
  }
}

// amdgpu counts for each block of the GPU: "ue: 0\nce: 0".
void add_amd_ecc(const std::vector<Captured>& items, GpuReport& report) {
  const auto item = whole_item(items, "amd.ras");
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

Result<std::vector<GpuLinks>> links_of(const std::vector<Captured>& items, std::string_view name,
                                       Reader<std::vector<GpuLinks>> read) {
  const auto text = output_of(items, name);
  // GPUs without NVLink print nothing, or their names alone.
  if (text && !contains(*text, "Link") && !contains(*text, "<")) return std::vector<GpuLinks>();
  if (text && !read(*text) && contains(*text, "NVLink")) return std::vector<GpuLinks>();
  return read_whole(text, read, name);
}

Result<FabricManager> manager_of(const std::vector<Captured>& items) {
  const auto processes = whole_item(items, "processes");
  if (processes && file_of(**processes, "nv-fabricmanager") != nullptr) return FabricManager{true, "running"};
  const Captured* unit = find_item(items, "fabric-manager.unit");
  const std::string state(unit == nullptr ? "" : trim(unit->out));
  if (state == "active") return FabricManager{true, "running"};
  if (state.empty() && !processes) return processes.error();
  return FabricManager{false, state.empty() ? "no nv-fabricmanager process" : "nvidia-fabricmanager is " + state};
}

Result<std::string> manager_version_of(const std::vector<Captured>& items) {
  const auto text = output_of(items, "fabric-manager.version");
  if (!text) return text.error();
  const auto words = split_words(text_after(*text, ":"));
  if (words.empty()) return Error{"nv-fabricmanager did not tell its version"};
  return std::string(words.front());
}

Result<GpuDirect> direct_of(const std::vector<Captured>& items) {
  const auto item = whole_item(items, "gpu.direct");
  if (!item) return item.error();
  GpuDirect direct;
  for (const CapturedFile& file : (*item)->files) {
    direct.peer_memory |= contains(file.path, "peer");
    // The open modules carry no P, for proprietary, among their taints.
    direct.open_driver |= file.path.ends_with("/taint") && file.error.empty() && !contains(file.content, "P");
  }
  return direct;
}

}  // namespace

void add_gpu_items(const CapturePlan& plan, std::vector<CaptureItem>& items) {
  const std::vector<std::string> driver = {"/sys/module/nvidia"};
  const std::vector<CaptureItem> own = {
      {"nvidia-smi", Source::command, {"nvidia-smi", "-q", "-x"}},
      {"nvlink.status", Source::command, {"nvidia-smi", "nvlink", "-s"}},
      {"nvlink.errors", Source::command, {"nvidia-smi", "nvlink", "-e"}},
      {"gpu.topology", Source::command, {"nvidia-smi", "topo", "-m"}},
      {"rocm-smi", Source::command, {"rocm-smi", "--showallinfo", "--json"}},
      {"amd.ras", Source::files, {"/sys/bus/pci/devices/*/ras/*_err_count"}},
      {"gpu.direct",
       Source::files,
       {"/sys/module/nvidia_peermem/version", "/sys/kernel/mm/memory_peers/*/version", "/sys/module/nvidia/taint"}},
      {"fabric-manager.unit",
       Source::command,
       {"systemctl", "is-active", "nvidia-fabricmanager"},
       Privilege::user,
       driver},
      {"fabric-manager.version", Source::command, {"nv-fabricmanager", "--version"}},
      {"fabric-manager.log",
       Source::command,
       {"tail", "-c", "262144", "/var/log/fabricmanager.log"},
       Privilege::root_if_refused,
       {"/var/log/fabricmanager.log"}},
  };
  items.insert(items.end(), own.begin(), own.end());
  if (plan.wants(Costly::dcgm)) items.push_back({"dcgmi", Source::command, {"dcgmi", "diag", "-r", "1", "-j"}});
  if (plan.wants(Costly::peer_access))
    items.push_back({"gpu.peers", Source::command, {"nvidia-smi", "topo", "-p2p", "r"}});
}

void read_gpu_capture(const std::vector<Captured>& items, DeviceFacts& facts) {
  read_gpus(items, facts);
  if (facts.gpus) add_amd_ecc(items, *facts.gpus);
  facts.gpu_direct = direct_of(items);
  facts.nvlinks = links_of(items, "nvlink.status", read_nvlink_status);
  facts.nvlink_errors = links_of(items, "nvlink.errors", read_nvlink_errors);
  facts.gpu_topology = read_whole(output_of(items, "gpu.topology"), read_gpu_topology, "nvidia-smi topo -m");
  facts.peer_access = read_whole(output_of(items, "gpu.peers"), read_peer_access, "nvidia-smi topo -p2p");
  facts.fabric_manager = manager_of(items);
  facts.fabric_manager_version = manager_version_of(items);

  // dcgmi exits with an error when a test fails.
  const Captured* dcgmi = find_item(items, "dcgmi");
  const bool reported = dcgmi != nullptr && dcgmi->end == CaptureEnd::complete && contains(dcgmi->out, "Diagnostic");
  facts.dcgm =
      read_whole(reported ? std::string_view(dcgmi->out) : output_of(items, "dcgmi"), read_dcgmi_diag, "dcgmi diag");

  if (!facts.dcgm && dcgmi != nullptr && contains(lowercase(dcgmi->out + dcgmi->err), "connect"))
    facts.dcgm = Error{"dcgmi cannot reach its host engine", "Start nvidia-dcgm, or skip gpu.dcgm in the playbook."};

  if (const auto log = output_of(items, "fabric-manager.log")) {
    facts.fabric_manager_log = read_fabric_manager_log(*log).value_or(Reading<FabricManagerLog>{}).value;
  } else {
    facts.fabric_manager_log = log.error();
  }
}

}  // namespace starctl
