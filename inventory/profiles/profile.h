#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/enum_names.h"
#include "core/units.h"

// The expected configuration of a kind of host. For an empty member, hosts are compared with each other, or the setting
// is not checked. docs/hosts.md describes each member.
namespace starctl {

using Count = std::optional<std::uint64_t>;
using Patterns = std::vector<std::string>;  // any one may match; * and ? are wildcards

enum class IommuMode : std::uint8_t { off, passthrough, translated };
constexpr auto enum_names(IommuMode /*tag*/) { return names("off", "passthrough", "translated"); }

// What a GPU and a NIC share, nearest first: a PCIe switch, a NUMA node, or only the host.
enum class Proximity : std::uint8_t { pcie_switch, numa_node, elsewhere };
constexpr auto enum_names(Proximity /*tag*/) { return names("switch", "node", "host"); }

enum class Trust : std::uint8_t { pcp, dscp };
constexpr auto enum_names(Trust /*tag*/) { return names("pcp", "dscp"); }

enum class NetnsMode : std::uint8_t { shared, exclusive };
constexpr auto enum_names(NetnsMode /*tag*/) { return names("shared", "exclusive"); }

// "link_downed: 0/s", "symbol_error: 120/h".
struct CounterLimit {
  std::string counter;
  double per_hour = 0;
  bool operator==(const CounterLimit&) const = default;
};

// "mlx5_0: 0000:1a:00.0".
struct NamedSlot {
  std::string name;
  std::string pci_address;
  bool operator==(const NamedSlot&) const = default;
};

struct Profile {
  std::string name{};  // empty for the default limits, which apply to hosts without a profile

  struct {
    Count numa_nodes, cpus, dimms, max_corrected_errors;
    std::optional<Bytes> memory;
    Patterns governor;
    std::optional<bool> numa_balancing;
  } cpu{};
  struct {
    std::optional<PcieLink> gpu_link, nic_link;
    std::optional<bool> acs;
    std::vector<IommuMode> iommu;
    Count nvme_drives, max_read_request, min_payload, max_corrected_errors, max_replays;
  } pcie{};
  struct {
    Count count, max_corrected_ecc, max_sram_uncorrected, max_remapped_rows, max_retired_pages, power_limit_watts;
    Patterns model, driver, vbios, allowed_processes;
    std::optional<bool> ecc, mig, persistence, direct;
    std::optional<Celsius> max_temperature, max_memory_temperature;
    std::vector<std::uint64_t> fatal_xids, harmless_xids;
    std::optional<double> min_gemm_tflops;
    std::optional<Speed> min_memory_bandwidth, min_host_copy, min_peer_copy;
  } gpu{};
  struct {
    Count links, switches, max_errors, fatal_errors;
    std::optional<Speed> speed;
    std::optional<bool> multi_node;
  } nvlink{};
  struct {
    Count count, rdma_mtu, gid_index, max_flaps;
    std::optional<Decibels> optics_margin_db;
    std::optional<Speed> rate;
    std::optional<Proximity> gpu_distance;
    Patterns firmware;
    std::vector<NamedSlot> slots;
    std::optional<Trust> trust;
    std::vector<std::uint64_t> pfc_priorities;
    std::optional<bool> ecn, rail_routing;
    std::optional<Celsius> max_optics_temperature;
    std::vector<CounterLimit> fatal_counters, degraded_counters;
  } nic{};
  struct {
    std::optional<NetnsMode> rdma_namespaces;
    Count virtual_functions;
  } containers{};
  struct {
    Patterns kernel, bios, mounts;
    std::optional<bool> unlimited_memlock;
    Count open_files;
    std::optional<Ratio> min_free_disk;
    std::optional<Millis> max_clock_offset, event_age;
  } system{};

  struct {
    std::optional<Ratio> min_link_share, min_fleet_share, min_fairness, max_jitter;
    std::optional<Speed> min_bandwidth, min_host_bus, min_domain_bus, min_network_bus, min_storage;
    std::optional<double> max_latency_us;
    Patterns folders;
  } load{};

  bool is_named() const { return !name.empty(); }
  const Patterns& storage_dirs() const { return load.folders.empty() ? system.mounts : load.folders; }

  // Calls `field(section, key, member...)` for each key, in file order, with that key's member of every given profile.
  static void fields(auto&& field, auto&... profiles) {
#define STARCTL_FIELD(section, key) field(#section, #key, profiles.section.key...)
    STARCTL_FIELD(cpu, numa_nodes);
    STARCTL_FIELD(cpu, cpus);
    STARCTL_FIELD(cpu, memory);
    STARCTL_FIELD(cpu, dimms);
    STARCTL_FIELD(cpu, governor);
    STARCTL_FIELD(cpu, numa_balancing);
    STARCTL_FIELD(cpu, max_corrected_errors);
    STARCTL_FIELD(pcie, gpu_link);
    STARCTL_FIELD(pcie, nic_link);
    STARCTL_FIELD(pcie, nvme_drives);
    STARCTL_FIELD(pcie, acs);
    STARCTL_FIELD(pcie, iommu);
    STARCTL_FIELD(pcie, max_read_request);
    STARCTL_FIELD(pcie, min_payload);
    STARCTL_FIELD(pcie, max_corrected_errors);
    STARCTL_FIELD(pcie, max_replays);
    STARCTL_FIELD(gpu, count);
    STARCTL_FIELD(gpu, model);
    STARCTL_FIELD(gpu, driver);
    STARCTL_FIELD(gpu, vbios);
    STARCTL_FIELD(gpu, ecc);
    STARCTL_FIELD(gpu, mig);
    STARCTL_FIELD(gpu, persistence);
    STARCTL_FIELD(gpu, direct);
    STARCTL_FIELD(gpu, power_limit_watts);
    STARCTL_FIELD(gpu, max_temperature);
    STARCTL_FIELD(gpu, max_memory_temperature);
    STARCTL_FIELD(gpu, max_corrected_ecc);
    STARCTL_FIELD(gpu, max_sram_uncorrected);
    STARCTL_FIELD(gpu, max_remapped_rows);
    STARCTL_FIELD(gpu, max_retired_pages);
    STARCTL_FIELD(gpu, allowed_processes);
    STARCTL_FIELD(gpu, fatal_xids);
    STARCTL_FIELD(gpu, harmless_xids);
    STARCTL_FIELD(gpu, min_gemm_tflops);
    STARCTL_FIELD(gpu, min_memory_bandwidth);
    STARCTL_FIELD(gpu, min_host_copy);
    STARCTL_FIELD(gpu, min_peer_copy);
    STARCTL_FIELD(nvlink, links);
    STARCTL_FIELD(nvlink, speed);
    STARCTL_FIELD(nvlink, switches);
    STARCTL_FIELD(nvlink, multi_node);
    STARCTL_FIELD(nvlink, max_errors);
    STARCTL_FIELD(nvlink, fatal_errors);
    STARCTL_FIELD(nic, count);
    STARCTL_FIELD(nic, rate);
    STARCTL_FIELD(nic, firmware);
    STARCTL_FIELD(nic, slots);
    STARCTL_FIELD(nic, gpu_distance);
    STARCTL_FIELD(nic, rdma_mtu);
    STARCTL_FIELD(nic, gid_index);
    STARCTL_FIELD(nic, trust);
    STARCTL_FIELD(nic, pfc_priorities);
    STARCTL_FIELD(nic, ecn);
    STARCTL_FIELD(nic, rail_routing);
    STARCTL_FIELD(nic, max_flaps);
    STARCTL_FIELD(nic, optics_margin_db);
    STARCTL_FIELD(nic, max_optics_temperature);
    STARCTL_FIELD(nic, fatal_counters);
    STARCTL_FIELD(nic, degraded_counters);
    STARCTL_FIELD(containers, rdma_namespaces);
    STARCTL_FIELD(containers, virtual_functions);
    STARCTL_FIELD(system, kernel);
    STARCTL_FIELD(system, bios);
    STARCTL_FIELD(system, mounts);
    STARCTL_FIELD(system, unlimited_memlock);
    STARCTL_FIELD(system, open_files);
    STARCTL_FIELD(system, min_free_disk);
    STARCTL_FIELD(system, max_clock_offset);
    STARCTL_FIELD(system, event_age);
    STARCTL_FIELD(load, min_link_share);
    STARCTL_FIELD(load, min_fleet_share);
    STARCTL_FIELD(load, min_bandwidth);
    STARCTL_FIELD(load, max_latency_us);
    STARCTL_FIELD(load, min_fairness);
    STARCTL_FIELD(load, min_host_bus);
    STARCTL_FIELD(load, min_domain_bus);
    STARCTL_FIELD(load, min_network_bus);
    STARCTL_FIELD(load, folders);
    STARCTL_FIELD(load, min_storage);
    STARCTL_FIELD(load, max_jitter);
#undef STARCTL_FIELD
  }
};

}  // namespace starctl
