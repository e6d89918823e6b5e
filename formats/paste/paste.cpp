#include "formats/paste/paste.h"

#include <algorithm>

#include "formats/benchmarks/nccl_tests.h"
#include "formats/benchmarks/perftest.h"
#include "formats/fabric/eapi.h"
#include "formats/fabric/ibnetdiscover.h"
#include "formats/fabric/lldp.h"
#include "formats/fabric/mlxlink.h"
#include "formats/fabric/nvue.h"
#include "formats/fabric/sonic.h"
#include "formats/fabric/subnet_scan.h"
#include "formats/gpu/dcgmi.h"
#include "formats/gpu/fabric_manager_log.h"
#include "formats/gpu/gpu_matrix.h"
#include "formats/gpu/nvidia_smi.h"
#include "formats/gpu/nvidia_summary.h"
#include "formats/gpu/nvlink.h"
#include "formats/gpu/rocm_smi.h"
#include "formats/network/ethtool.h"
#include "formats/network/rdma_tools.h"
#include "formats/paste/repeats.h"
#include "formats/paste/terminal_text.h"
#include "formats/pci/hwloc_xml.h"
#include "formats/pci/lspci.h"
#include "formats/redfish.h"
#include "formats/system/kernel_log.h"

namespace starctl {
namespace {

struct PasteKind {
  std::string_view name;
  std::function<std::optional<PastedOutput>(std::string_view text)> read;
};

// `into` is the member that the value becomes, or a function that stores it.
template <class T, class Into>
PasteKind kind(std::string_view name, PasteSubject subject, Reader<T> read, Into into) {
  return {name, [=](std::string_view text) -> std::optional<PastedOutput> {
            auto reading = read(text);
            if (!reading) return std::nullopt;
            return PastedOutput{name, subject, std::move(reading->tree), reading->cut_short,
                                [into, value = std::move(reading->value)](DeviceFacts& facts) {
                                  if constexpr (std::is_member_pointer_v<Into>) {
                                    facts.*into = value;
                                  } else {
                                    into(value, facts);
                                  }
                                }};
          }};
}

void store_gpus(const GpuReport& report, DeviceFacts& facts) {
  facts.gpus = report;
  facts.gpu_response = GpuResponse{};
}

void store_listing(const PciListing& listing, DeviceFacts& facts) {
  facts.pci = listing.bus;
  facts.is_virtual_machine = listing.is_virtual_machine;
  if (!listing.settings.empty()) facts.pci_settings = listing.settings;
}

void store_topology(const HwlocTopology& topology, DeviceFacts& facts) {
  if (!topology.machine.nodes.empty()) facts.topology = topology.machine;
  facts.pci = topology.bus;
}

void store_module(const OpticalModule& module, DeviceFacts& facts) {
  facts.optics = PerInterface<std::optional<OpticalModule>>{{"", std::optional(module)}};
}

const std::vector<PasteKind>& kinds() {
  using enum PasteSubject;
  using Facts = DeviceFacts;
  static const std::vector<PasteKind> all = {
      kind("nvidia-smi-xml", gpus, read_nvidia_smi_xml, store_gpus),
      kind("nvidia-smi-q", gpus, read_nvidia_smi_query, store_gpus),
      kind("nvidia-smi", gpus, read_nvidia_smi_summary, store_gpus),
      kind("nvidia-smi-error", gpus, read_nvidia_smi_complaint, &Facts::gpu_response),
      kind("nvidia-smi-topo", gpu_topology, read_gpu_topology, &Facts::gpu_topology),
      kind("nvidia-smi-p2p", peer_access, read_peer_access, &Facts::peer_access),
      kind("nvidia-smi-nvlink", nvlinks, read_nvlink_status, &Facts::nvlinks),
      kind("nvidia-smi-nvlink-errors", nvlink_errors, read_nvlink_errors, &Facts::nvlink_errors),
      kind("dcgmi-diag", dcgm, read_dcgmi_diag, &Facts::dcgm),
      kind("fabricmanager-log", fabric_manager, read_fabric_manager_log, &Facts::fabric_manager_log),
      kind("rocm-smi-json", gpus, read_rocm_smi, store_gpus),
      kind("dmesg", kernel, read_kernel_log, &Facts::kernel_log),
      kind("lspci", pci, read_lspci, store_listing),
      kind("hwloc-xml", pci, read_hwloc_xml, store_topology),
      kind("ibstat", adapters, read_ibstat, &Facts::rdma),
      kind("ibstatus", adapters, read_ibstatus, &Facts::rdma),
      kind("ibv-devinfo", adapters, read_ibv_devinfo, &Facts::rdma),
      kind("ethtool", link, read_ethtool_settings, &Facts::pasted_link),
      kind("ethtool-driver", adapters, read_ethtool_driver, &Facts::pasted_firmware),
      kind("ethtool-module", optics, read_ethtool_module, store_module),
      kind("ethtool-statistics", counters, read_ethtool_statistics, &Facts::counters),
      kind("redfish", bmc, read_redfish, &Facts::bmc),
      kind("lldpctl-json", ports, read_lldpctl_json, &Facts::pasted_ports),
      kind("lldpctl-keyvalue", ports, read_lldpctl_keyvalue, &Facts::pasted_ports),
      kind("sonic-db", ports, read_sonic_database, &Facts::pasted_ports),
      kind("cumulus-nvue", ports, read_nvue_interfaces, &Facts::pasted_ports),
      kind("arista-eapi", ports, read_eapi_reply, &Facts::pasted_ports),
      kind("mlxlink-json", ports, read_mlxlink, &Facts::pasted_ports),
      kind("perfquery", ports, read_perfquery, &Facts::pasted_ports),
      kind("ibnetdiscover", ports, read_ibnetdiscover, &Facts::pasted_ports),
      kind("perftest", benchmark, read_perftest, &Facts::pasted_perftest),
      kind("nccl-tests", benchmark, read_nccl_tests, &Facts::pasted_nccl_tests),
  };
  return all;
}

void note_failures(std::string_view output, bool recognised, PastedHost& host) {
  constexpr std::size_t kLongestComplaint = 6;
  const auto lines = split_lines(trim(output));
  const auto complaints = {"*command not found*",
                           "^C*",
                           "*Operation not permitted*",
                           "*Permission denied*",
                           "*No such file or directory",
                           "Error: *",
                           "Unable to *",
                           "Killed",
                           "Segmentation fault*"};
  for (const auto whole : lines) {
    const auto line = trim(whole);
    const bool complains =
        std::any_of(complaints.begin(), complaints.end(), [&](auto each) { return matches_wildcard(line, each); });
    if (line.starts_with("ibpanic:") || (complains && !recognised && lines.size() <= kLongestComplaint)) {
      host.failures.emplace_back(line.substr(0, 200));
      return;
    }
  }
}

PastedHost read_host(std::string name, std::string_view text) {
  PastedHost host{std::move(name)};
  for (const std::string& output : outputs_between_prompts(text)) {
    const std::size_t before = host.outputs.size();
    for (const auto& part : repeats_in(output)) {
      for (const PasteKind& each : kinds()) {
        if (auto read = each.read(part)) host.outputs.push_back(std::move(*read));
      }
    }
    note_failures(output, host.outputs.size() > before, host);
    host.last_words = last_line(output).substr(0, 200);
  }
  return host;
}

}  // namespace

std::vector<PastedHost> read_paste(std::string_view text) {
  const std::string plain = without_escapes(text);
  const auto recognised = [](const PastedHost& host) { return !host.outputs.empty(); };
  std::vector<PastedHost> hosts;
  for (const auto& [name, own] : texts_by_host(plain)) hosts.push_back(read_host(name, own));
  if (std::any_of(hosts.begin(), hosts.end(), recognised)) return hosts;
  // What looked like hosts' names were the output's own keys.
  hosts = {read_host("", plain)};
  return recognised(hosts.front()) ? hosts : std::vector<PastedHost>();
}

std::vector<std::string> paste_kinds() {
  std::vector<std::string> all;
  for (const PasteKind& each : kinds()) all.emplace_back(each.name);
  return all;
}

}  // namespace starctl
