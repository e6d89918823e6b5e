#include "core/text.h"
#include "tests/lab/server/parts.h"

namespace starctl::lab {
namespace {

constexpr const char* kGpuFields = R"(
<product_name>NVIDIA H100 80GB HBM3</product_name>
<persistence_mode>Enabled</persistence_mode>
<mig_mode><current_mig>Disabled</current_mig></mig_mode>
<vbios_version>96.00.CF.00.01</vbios_version>
<gpu_recovery_action>None</gpu_recovery_action>
<pci><pci_gpu_link_info>
  <pcie_gen><max_link_gen>5</max_link_gen><current_link_gen>5</current_link_gen></pcie_gen>
  <link_widths><max_link_width>16x</max_link_width><current_link_width>16x</current_link_width></link_widths>
</pci_gpu_link_info><replay_counter>0</replay_counter></pci>
<performance_state>P0</performance_state>
<clocks_event_reasons>
  <clocks_event_reason_gpu_idle>Active</clocks_event_reason_gpu_idle>
  <clocks_event_reason_hw_slowdown>Not Active</clocks_event_reason_hw_slowdown>
  <clocks_event_reason_hw_thermal_slowdown>Not Active</clocks_event_reason_hw_thermal_slowdown>
  <clocks_event_reason_hw_power_brake_slowdown>Not Active</clocks_event_reason_hw_power_brake_slowdown>
  <clocks_event_reason_sw_thermal_slowdown>Not Active</clocks_event_reason_sw_thermal_slowdown>
</clocks_event_reasons>
<utilization><gpu_util>0 %</gpu_util></utilization>
<ecc_mode><current_ecc>Enabled</current_ecc></ecc_mode>
<ecc_errors>
  <volatile><dram_correctable>0</dram_correctable><dram_uncorrectable>0</dram_uncorrectable></volatile>
  <aggregate><sram_uncorrectable_parity>0</sram_uncorrectable_parity><dram_uncorrectable>0</dram_uncorrectable></aggregate>
</ecc_errors>
<remapped_rows>
  <remapped_row_unc>0</remapped_row_unc>
  <remapped_row_pending>No</remapped_row_pending>
  <remapped_row_failure>No</remapped_row_failure>
</remapped_rows>
<temperature><gpu_temp>31 C</gpu_temp><memory_temp>38 C</memory_temp></temperature>
<gpu_power_readings>
  <current_power_limit>700.00 W</current_power_limit>
  <default_power_limit>700.00 W</default_power_limit>
</gpu_power_readings>
<fabric><state>Completed</state><status>Success</status></fabric>
<processes></processes>
)";

constexpr int kLinks = 18;

std::string report(std::size_t server) {
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" "
      "?>\n<nvidia_smi_log>\n<driver_version>{}</driver_version>\n<attached_gpus>{}</attached_gpus>\n",
      kDriver, kGpus);
  for (int gpu = 0; gpu < kGpus; ++gpu)
    xml += fmt::format("<gpu id=\"0000{}\"><serial>165{:09}{}</serial>{}</gpu>\n", gpu_address(gpu), server, gpu,
                       kGpuFields);
  return xml + "</nvidia_smi_log>";
}

std::string links(std::initializer_list<std::string_view> lines_of_each) {
  std::string text;
  for (int gpu = 0; gpu < kGpus; ++gpu) {
    text += fmt::format("GPU {}: NVIDIA H100 80GB HBM3 (UUID: GPU-stand-in-{})\n", gpu, gpu);
    for (int link = 0; link < kLinks; ++link) {
      for (const auto line : lines_of_each) text += fmt::format("\t Link {}: {}\n", link, line);
    }
  }
  return text;
}

std::string matrix(std::string_view cell, bool with_affinity) {
  std::string text;
  for (int gpu = 0; gpu < kGpus; ++gpu) text += fmt::format("{}GPU{}", gpu == 0 ? "\t\x1B[4m" : "\t", gpu);
  text += with_affinity ? "\tCPU Affinity\tNUMA Affinity\x1B[0m\n" : "\x1B[0m\n";
  for (int row = 0; row < kGpus; ++row) {
    text += fmt::format("GPU{}", row);
    for (int column = 0; column < kGpus; ++column) text += fmt::format("\t{}", row == column ? " X " : cell);
    text += with_affinity ? fmt::format("\t{}\t{}\n", row < 4 ? "0-3" : "4-7", row / 4) : "\n";
  }
  return text;
}

}  // namespace

void add_gpus(Server& server) {
  server.set("/sys/module/nvidia/taint", "POE").set("/sys/module/nvidia_peermem/version", kDriver);
  server.set(output_file("nvidia-smi -q -x"), report(server.number));
  server.set(output_file(kListGpuProcesses), "");
  server.set(output_file("nvidia-smi nvlink -s"), links({"26.562 GB/s"}));
  server.set(output_file("nvidia-smi nvlink -e"), links({"Replay Errors: 0", "Recovery Errors: 0", "CRC Errors: 0"}));
  server.set(output_file("nvidia-smi topo -m"), matrix("NV18", true));
  server.set(output_file("nvidia-smi topo -p2p r"), matrix("OK", false));
  server.set(output_file("dcgmi diag -r 1 -j"),
             R"({"DCGM GPU Diagnostic": {"test_categories": [{"category": "Deployment", "tests": [)"
             R"({"name": "Inforom", "results": [{"gpu_ids": "3", "status": "Pass"}]}]}]}})");
  for (int gpu = 0; gpu < kGpus; ++gpu)
    server.files[output_file(kSampleGpus)] +=
        fmt::format("0000{}, 690.12, 71, 0x000000000000000{}, 1755\n", gpu_address(gpu), gpu == 3 ? 4 : 0);
  server.set(output_file("systemctl is-active nvidia-fabricmanager"), "active");
  server.set(output_file("nv-fabricmanager --version"), fmt::format("Fabric Manager version is : {}", kDriver));
  server.set("/var/log/fabricmanager.log",
             fmt::format("[Jan 05 2026 08:00:00] [INFO] [tid 900] Fabric Manager version {} is running", kDriver));
}

}  // namespace starctl::lab
