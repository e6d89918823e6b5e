#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/ip_address.h"

// A stand-in for an HGX H100 server: what its sysfs holds and what its vendors' commands print.
namespace starctl::lab {

struct Rail {
  std::string interface;  // blank on InfiniBand
  IpAddress address;
  std::string guid{};
};

// Files go by the path that a reader uses, which may lead through the links.
struct Server {
  std::map<std::string, std::string> files;
  std::map<std::string, std::string> links;
  std::vector<Rail> rails;
  std::size_t number = 0;

  Server& set(const std::string& path, const std::string& line);
  Server& remove(const std::string& path_prefix);
  // Replaces the first `from` that follows `after`, and throws if there is none.
  Server& edit(const std::string& path, std::string_view from, std::string_view to, std::string_view after = "");
};

// Eight GPUs, each on a PCIe switch with an NVMe drive and an RDMA adapter; two sockets; four NVSwitches. An adapter
// that has a rail runs RoCE over it, and the others InfiniBand.
// Servers with different numbers have different serial numbers.
Server stand_in_server(std::vector<Rail> rails, std::size_t number = 0);

constexpr int kGpus = 8;
constexpr const char* kSampleGpus =
    "nvidia-smi --query-gpu=pci.bus_id,power.draw,temperature.gpu,clocks_throttle_reasons.active,clocks.sm "
    "--format=csv,noheader,nounits";
constexpr const char* kListGpuProcesses = "nvidia-smi --query-compute-apps=pid,process_name --format=csv,noheader";
constexpr const char* kDriver = "570.124.06";

// The file that holds a command's output. With ".status" added it holds the exit status, if that is not 0; and
// with the program's name alone and ".hang", the program hangs.
std::string output_file(std::string_view command_line);

// The file that holds a resource under /redfish/v1/. If there is another with ".stalls" added, its reply never ends.
std::string redfish_file(std::string_view path);

std::string pci_dir(const std::string& address);
std::string gpu_address(int gpu);
std::string nic_address(int nic);
std::string switch_address(int gpu);    // the upstream port of that GPU's PCIe switch
std::string gpu_port_address(int gpu);  // and the downstream port that leads to it
std::string adapter_dir(int nic);
std::string interrupt_of(int nic);

}  // namespace starctl::lab
