#include "tests/lab/server/server_faults.h"

#include <stdexcept>

#include "core/text.h"

namespace starctl::lab {
namespace {

constexpr int kVictim = 3;

const std::string kGpuAddress = gpu_address(kVictim);
const std::string kReport = output_file("nvidia-smi -q -x");
const std::string kListing = output_file("lspci -D -nn -vv");
const std::string kPort = adapter_dir(0) + "/ports/1/";

void set_gpu_field(Server& server, std::string_view element, std::string_view from, std::string_view to) {
  server.edit(kReport, fmt::format("{}>{}", element, from), fmt::format("{}>{}", element, to), kGpuAddress);
}

// A stamp ahead of any uptime keeps the line recent, however long the machine has been up.
void log(Server& server, std::string_view line) {
  server.files["/var/log/kernel"] += fmt::format("[999999999.000000] {}\n", line);
}

const std::string& first_rail(const Server& server) {
  if (server.rails.empty()) throw std::invalid_argument("this host has no rail");
  return server.rails.front().interface;
}

void narrow(Server& server, const std::string& address) { server.set(pci_dir(address) + "/current_link_width", "8"); }

void lose_gpu(Server& server) {
  std::string& xml = server.files.at(kReport);
  const auto start = xml.find("<gpu id=\"0000" + kGpuAddress);
  xml.erase(start, xml.find("</gpu>", start) + 6 - start);
  server.edit(kReport, "<attached_gpus>8", "<attached_gpus>7").remove(pci_dir(kGpuAddress));
}

void lose_dimm(Server& server) {
  server.edit("/sys/devices/system/node/node1/meminfo", "1073741824", "939524096")
      .remove("/sys/devices/system/edac/mc/mc1/dimm7");
}

void lose_nvlink(Server& server) {
  server.edit(output_file("nvidia-smi nvlink -s"), "Link 5: 26.562 GB/s", "Link 5: <inactive>", "GPU 3:");
  std::string& matrix = server.files.at(output_file("nvidia-smi topo -m"));
  std::string thinned;
  for (const auto line : split_lines(matrix)) {
    std::vector<std::string> cells;
    for (const auto cell : split(line, '\t')) {
      const bool touches = line.starts_with("GPU3") || cells.size() == kVictim + 1;
      cells.emplace_back(touches && cell == "NV18" ? "NV17" : cell);
    }
    thinned += join(cells, "\t") + "\n";
  }
  matrix = thinned;
}

void translate_dma(Server& server) {
  server.links[pci_dir(kGpuAddress) + "/iommu_group"] = "/sys/kernel/iommu_groups/7";
  server.set(pci_dir(kGpuAddress) + "/iommu_group/type", "DMA-FQ");
}

void flap(Server& server) {
  for (int i = 0; i < 6; ++i)
    log(server, fmt::format("mlx5_core {} {}: Link down", nic_address(0), first_rail(server)));
}

}  // namespace

const std::vector<ServerFault>& server_faults() {
  static const std::vector<ServerFault> all = {
      {"dimm", "a DIMM is missing", lose_dimm},
      {"edac", "a memory controller counts an uncorrected error",
       [](Server& s) { s.set("/sys/devices/system/edac/mc/mc0/ue_count", "1"); }},
      {"kernel-error", "the kernel's log holds an uncorrected memory error",
       [](Server& s) { log(s, "EDAC MC0: 1 UE memory read error on CPU_SrcID#0_MC#1_Chan#2_DIMM#0"); }},
      {"governor", "a CPU has the powersave governor",
       [](Server& s) { s.set("/sys/devices/system/cpu/cpufreq/policy2/scaling_governor", "powersave"); }},
      {"interrupts", "an adapter's interrupts run on the far socket",
       [](Server& s) { s.set(fmt::format("/proc/irq/{}/smp_affinity_list", interrupt_of(0)), "4-7"); }},
      {"pcie-width", "a GPU's link is x8", [](Server& s) { narrow(s, kGpuAddress); }},
      {"pcie-uplink", "a PCIe switch's own link is x8", [](Server& s) { narrow(s, switch_address(kVictim)); }},
      {"pcie-errors", "a GPU counts a fatal PCIe error",
       [](Server& s) { s.set(pci_dir(kGpuAddress) + "/aer_dev_fatal", "TOTAL_ERR_FATAL 1"); }},
      {"acs", "a switch port above a GPU redirects",
       [](Server& s) { s.edit(kListing, "ReqRedir-", "ReqRedir+", gpu_port_address(kVictim)); }},
      {"iommu", "the IOMMU translates for a GPU", translate_dma},
      {"read-request", "an adapter's MaxReadReq is 512",
       [](Server& s) { s.edit(kListing, "MaxReadReq 4096", "MaxReadReq 512", nic_address(0)); }},
      {"gpu-missing", "a GPU is gone", lose_gpu},
      {"gpu-hang", "nvidia-smi hangs", [](Server& s) { s.set(output_file("nvidia-smi.hang"), ""); }},
      {"gpu-ecc", "a GPU has uncorrected memory errors",
       [](Server& s) { set_gpu_field(s, "<dram_uncorrectable", "0", "2"); }},
      {"gpu-remap", "a GPU's row remapping is pending",
       [](Server& s) { set_gpu_field(s, "remapped_row_pending", "No", "Yes"); }},
      {"gpu-hot", "a GPU is slowed for heat",
       [](Server& s) {
         set_gpu_field(s, "hw_thermal_slowdown", "Not Active", "Active");
         set_gpu_field(s, "gpu_temp", "31", "92");
       }},
      {"power-brake", "a GPU's power brake is on",
       [](Server& s) { set_gpu_field(s, "power_brake_slowdown", "Not Active", "Active"); }},
      {"vbios", "a GPU has an older VBIOS",
       [](Server& s) { set_gpu_field(s, "vbios_version", "96.00.CF", "96.00.74"); }},
      {"xid", "a GPU logs Xid 79",
       [](Server& s) {
         log(s, fmt::format("NVRM: Xid (PCI:{}): 79, GPU has fallen off the bus.", kGpuAddress.substr(0, 10)));
       }},
      {"xid-application", "a job's bad pointer logs Xid 13",
       [](Server& s) {
         log(s, fmt::format("NVRM: Xid (PCI:{}): 13, Graphics SM Warp Exception", kGpuAddress.substr(0, 10)));
       }},
      {"dcgm", "a test of dcgmi fails",
       [](Server& s) {
         s.edit(output_file("dcgmi diag -r 1 -j"), "Pass", "Fail").set(output_file("dcgmi diag -r 1 -j.status"), "226");
       }},
      {"nvlink", "an NVLink is down", lose_nvlink},
      {"fabric-manager", "the fabric manager has failed",
       [](Server& s) { s.set(output_file("systemctl is-active nvidia-fabricmanager"), "failed"); }},
      {"sxid", "an NVSwitch logs a fatal SXid",
       [](Server& s) { log(s, "nvidia-nvswitch0: SXid (PCI:0000:e1:00.0): 20034, Fatal, Link 24 LTSSM Fault Up"); }},
      {"firmware", "an adapter has older firmware", [](Server& s) { s.set(adapter_dir(0) + "/fw_ver", "28.39.1002"); }},
      {"gid", "a RoCE port has only link-local GIDs",
       [](Server& s) { s.remove(kPort + "gids/2").remove(kPort + "gids/3"); }},
      {"pfc", "a RoCE port has PFC on priority 4",
       [](Server& s) { s.edit(output_file("dcb pfc show dev " + first_rail(s)), "3:on 4:off", "3:off 4:on"); }},
      {"ecn", "a RoCE port ignores congestion",
       [](Server& s) { s.set(fmt::format("/sys/class/net/{}/ecn/roce_rp/enable/3", first_rail(s)), "0"); }},
      {"optics", "a module receives too little light",
       [](Server& s) { s.edit(output_file("ethtool -m " + first_rail(s)), "1.2589 mW / 1.00", "0.0501 mW / -13.00"); }},
      {"flaps", "a link has dropped six times", flap},
      {"rdma-namespaces", "RDMA's namespace mode is exclusive",
       [](Server& s) { s.edit(output_file("rdma system show"), "shared", "exclusive"); }},
      {"bmc-supply", "the BMC reports a failed power supply",
       [](Server& s) { s.edit(redfish_file("Chassis/2/Supplies/0"), "OK", "Critical"); }},
      {"bmc-event", "the last page of the BMC's log holds a critical entry",
       [](Server& s) { s.edit(redfish_file("Managers/1/LogServices/SEL/Entries?$skip=2"), "OK", "Critical"); }},
      {"bmc-stall", "one of the BMC's replies never ends",
       [](Server& s) { s.set(redfish_file("Chassis/1/Thermal") + ".stalls", ""); }},
      {"hot-under-load", "a GPU is slowed for heat, but only in a soak",
       [](Server& s) { s.edit(output_file(kSampleGpus), "71, 0x0000000000000004", "88, 0x0000000000000020"); }},
      {"job", "a process is using the GPUs", [](Server& s) { s.set(output_file(kListGpuProcesses), "4242, python"); }},
      {"oom", "the kernel has killed a process for memory",
       [](Server& s) { log(s, "Out of memory: Killed process 4242 (python)"); }},
  };
  return all;
}

const ServerFault* find_server_fault(std::string_view name) {
  for (const ServerFault& fault : server_faults()) {
    if (fault.name == name) return &fault;
  }
  return nullptr;
}

}  // namespace starctl::lab
