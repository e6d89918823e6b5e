#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evidence/benchmark_facts.h"
#include "evidence/bmc_facts.h"
#include "evidence/fact.h"
#include "evidence/imex_facts.h"
#include "evidence/link_facts.h"
#include "evidence/network_facts.h"
#include "evidence/switch_hardware.h"
#include "evidence/system_facts.h"
#include "evidence/xgmi_facts.h"
#include "inventory/inventory.h"

// The facts that are parsed from a device's raw evidence, in a form that does not depend on the vendor.
namespace starctl {

struct CommandOutput {
  int exit_status = 0;
  std::string text;
};

struct DeviceFacts {
  Fact<Done> login;
  std::optional<Error> lost{};  // the connection ended early, after a good login
  Fact<std::vector<Interface>> interfaces{};

  MachineIdentity identity{};
  bool is_virtual_machine = false;
  Fact<MachineTopology> topology{};
  Fact<std::vector<MemoryController>> memory_controllers{};
  Fact<std::map<std::string, std::size_t>> governors{};  // the number of CPU policies with each governor
  Fact<bool> numa_balancing{};
  Fact<std::vector<InterruptSpread>> interrupts{};

  Fact<PciBus> pci{};
  Fact<std::vector<PciSettings>> pci_settings{};
  std::map<std::string, std::string> slots{};  // from a slot's name to its PCI address, without the function

  Fact<GpuResponse> gpu_response{};
  Fact<GpuReport> gpus{};
  Fact<GpuDirect> gpu_direct{};
  Fact<std::vector<Diagnostic>> dcgm{};
  Fact<std::vector<GpuLinks>> nvlinks{};
  Fact<std::vector<GpuLinks>> nvlink_errors{};
  Fact<std::vector<XgmiLinks>> xgmi{};
  Fact<GpuMatrix> gpu_topology{};
  Fact<GpuMatrix> peer_access{};
  Fact<FabricManager> fabric_manager{};
  Fact<std::string> fabric_manager_version{};
  Fact<FabricManagerLog> fabric_manager_log{};
  Fact<std::vector<GpuLinks>> c2c_links{};
  ImexFacts imex{};

  Fact<std::vector<RdmaPort>> rdma{};
  Fact<Interface> pasted_link{};  // this and the next come only from ethtool output given to `inspect`
  Fact<NicFirmware> pasted_firmware{};
  Fact<NicCounters> counters{};
  Fact<PerInterface<std::optional<OpticalModule>>> optics{};  // empty where the port has no module to read
  Fact<PerInterface<Trust>> trust{};
  Fact<PerInterface<Priorities>> pfc{};
  Fact<PerInterface<DscpMap>> dscp{};
  Fact<std::map<std::string, Dcqcn>> dcqcn{};
  Fact<RoutingTables> routing{};
  Fact<std::map<std::string, Ipv4Settings>> ipv4_settings{};
  Fact<std::vector<Bond>> bonds{};
  Fact<NetnsMode> rdma_namespaces{};
  Fact<ContainerView> container{};

  Fact<std::string> kernel_release{};
  Fact<KernelLog> kernel_log{};
  Fact<ProcessLimits> limits{};
  Fact<HostClock> clock{};
  Fact<std::vector<Filesystem>> local_disks{};
  Fact<std::vector<Mount>> mounts{};
  std::map<std::string, Result<Filesystem>> required_mounts{};  // by path
  std::map<std::string, Result<CommandOutput>> site_checks{};   // by the check's id
  BmcFacts bmc{};

  std::map<ReadKind, Fact<PortTable>> readings{};
  std::map<std::string, Result<Neighbour>> heard{};   // by interface, from listening for LLDP
  std::map<std::string, std::string> interface_of{};  // a switch's name for a port, if the plan spells it differently
  Fact<PortTable> pasted_ports{};
  Fact<PerftestResults> pasted_perftest{};
  Fact<NcclTestResults> pasted_nccl_tests{};

  Fact<SwitchHardware> switch_hardware{};  // from its latest reading of kind `health`

  // For a switch: whether its ICMP errors have the address of the port on which the packet arrived.
  std::optional<bool> answers_from_ingress{};
};

// Returns a switch's ports and BGP sessions, or null if they were not read.
const PortTable* port_table_of(const DeviceFacts& facts);

// Returns the interface for a port of the plan, using the device's `ports:` map. Returns null if there is none.
const Interface* find_interface(const Inventory& inventory, PortId port, const DeviceFacts& facts);

// Returns the interface that has the address of the port's traffic: the port's own, its bond, or a VLAN or virtual
// function on either. Returns the port's own interface if none has an address.
const Interface* find_addressed_interface(const Inventory& inventory, PortId port, const DeviceFacts& facts);

// Returns the port's RDMA port. That may belong to its bond, or to the virtual function that has its address.
const RdmaPort* find_rdma_port(const Inventory& inventory, PortId port, const DeviceFacts& facts);

}  // namespace starctl
