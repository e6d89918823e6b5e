#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "core/enum_names.h"
#include "core/ip_address.h"
#include "core/units.h"
#include "inventory/assign/pools.h"
#include "inventory/switch_systems.h"

namespace starctl {

enum class DeviceId : std::uint32_t {};
enum class PlaneId : std::uint32_t {};
enum class CableId : std::uint32_t {};
// One end of one cable: cable N has ports 2N and 2N+1. A direction of a cable is named by its receiving port.
enum class PortId : std::uint32_t {};

template <class Id>
requires std::is_enum_v<Id>
constexpr std::size_t index_of(Id id) { return static_cast<std::size_t>(id); }
template <class Id>
constexpr Id id_at(std::size_t index) {
  return static_cast<Id>(index);
}

constexpr CableId cable_of(PortId port) { return id_at<CableId>(index_of(port) / 2); }
constexpr PortId peer_of(PortId port) { return id_at<PortId>(index_of(port) ^ 1U); }
constexpr std::array<PortId, 2> ends_of(CableId cable) {
  return {id_at<PortId>(index_of(cable) * 2), id_at<PortId>(index_of(cable) * 2 + 1)};
}

// The tiers of a fabric, from the bottom up. Comparing two roles compares their tiers.
enum class Role : std::uint8_t { host, leaf, spine, core };
constexpr auto enum_names(Role /*tag*/) { return names("host", "leaf", "spine", "core"); }

enum class DeviceState : std::uint8_t { active, planned };  // `planned` is not installed yet
constexpr auto enum_names(DeviceState /*tag*/) { return names("active", "planned"); }

enum class Transport : std::uint8_t { roce, infiniband, ethernet };
constexpr auto enum_names(Transport /*tag*/) { return names("roce", "infiniband", "ethernet"); }

enum class Routing : std::uint8_t { ecmp, fixed, adaptive };
constexpr auto enum_names(Routing /*tag*/) { return names("ecmp", "static", "adaptive"); }

// How switches find their BGP peers: by the addresses in the cable sheet, or by interface, with no address on the link.
enum class Peering : std::uint8_t { numbered, unnumbered };
constexpr auto enum_names(Peering /*tag*/) { return names("numbered", "unnumbered"); }

enum class TlsCheck : std::uint8_t { verify, insecure };
constexpr auto enum_names(TlsCheck /*tag*/) { return names("verify", "insecure"); }

enum class Qos : std::uint8_t { lossless, lossy };
constexpr auto enum_names(Qos /*tag*/) { return names("lossless", "lossy"); }

enum class Fec : std::uint8_t { none, base_r, rs };
constexpr auto enum_names(Fec /*tag*/) { return names("none", "Base-R", "RS"); }

using Mtu = std::uint16_t;
using Dscp = std::uint8_t;

// The traffic class is the DSCP followed by two ECN bits. Their value 2 marks the packet as ECN-capable.
constexpr std::uint8_t traffic_class_of(Dscp dscp) { return static_cast<std::uint8_t>(dscp * 4 + 2); }

// A switch's HTTPS interface.
struct Api {
  std::optional<std::uint16_t> port{};
  std::string ca{};
  TlsCheck tls = TlsCheck::verify;
  bool operator==(const Api&) const = default;
};

enum class PrbsTool : std::uint8_t { automatic, mlxlink, none, commands };
constexpr auto enum_names(PrbsTool /*tag*/) { return names("auto", "mlxlink", "none", "commands"); }

// How a device's ports are put into PRBS test mode. The commands contain {port}.
struct PrbsSetup {
  PrbsTool tool = PrbsTool::automatic;
  std::string start{};
  std::string clear{};
  std::string read{};
  std::string stop{};
  bool operator==(const PrbsSetup&) const = default;
};

struct Device {
  std::string name;
  Role role = Role::host;
  Os os = Os::linux;
  DeviceState state = DeviceState::active;
  std::string profile{};
  std::string address{};
  std::string user{};
  std::string bmc{};
  std::string guid{};
  std::string rack{};
  std::string nvlink_domain{};  // the hosts whose GPUs reach each other over NVLink, such as one NVL72 rack
  std::map<std::string, std::string> port_map{};  // from the cable sheet's name to a slot, PCI address or interface

  std::string bmc_user{};
  std::string bmc_ca{};  // a file of certificates to trust in place of the system's
  TlsCheck bmc_tls = TlsCheck::verify;
  std::map<std::string, std::vector<std::string>> bonds{};  // each bond's member ports, by the cable sheet's names
  Api api{};
  PrbsSetup prbs{};
  std::optional<Asn> asn{};
  std::optional<Ipv4> loopback{};
  std::map<std::string, std::string> breakout{};  // a cage's first port, and its mode such as 2x400G

  bool is_host() const { return role == Role::host; }
  bool is_planned() const { return state == DeviceState::planned; }
  bool has_shell() const { return traits_of(os).access == OsAccess::shell; }
  bool has_login() const { return !is_planned() && (has_shell() || traits_of(os).access == OsAccess::api); }
  // The device's own name for a port of the cable sheet.
  const std::string& local_name(const std::string& port) const {
    const auto mapped = port_map.find(port);
    return mapped == port_map.end() ? port : mapped->second;
  }
  bool operator==(const Device&) const = default;
};

// One separate network of the cluster, such as compute or storage.
struct Plane {
  static constexpr Dscp kUsualDscp = 26;
  static constexpr std::uint64_t kUsualPriority = 3;

  std::string name;
  Transport transport = Transport::roce;
  std::optional<Speed> speed{};
  std::optional<Mtu> mtu{};
  std::optional<Routing> routing{};
  std::string sheet{};  // the file that its cables came from
  std::optional<Qos> qos{};
  std::optional<Dscp> dscp{};                   // of RDMA traffic
  std::string scan_from{};                      // the host that reads an InfiniBand subnet
  std::optional<std::uint8_t> service_level{};  // the InfiniBand SL that jobs use
  std::optional<std::uint16_t> partition{};     // the InfiniBand P_Key
  std::optional<Fec> fec{};
  Peering bgp = Peering::numbered;
  std::optional<InterfaceAddress> address_pool{};  // `inventory assign` takes its cables' addresses from this

  bool is_lossless() const { return qos != Qos::lossy; }
  // InfiniBand routing is adaptive unless the plan says that it is static.
  bool is_adaptive() const {
    return transport == Transport::infiniband ? routing != Routing::fixed : routing == Routing::adaptive;
  }
};

struct Port {
  DeviceId device{};
  std::string name;
  std::optional<InterfaceAddress> address{};
  bool operator==(const Port&) const = default;
};

struct Cable {
  PlaneId plane{};
  std::array<Port, 2> ends;
  std::optional<Speed> speed{};
  std::string label{};
  std::string rack{};
  int line = 0;  // in the plane's sheet
};

// A kind of cable: its plane, its lower and upper tier, and for a host's cable the host's port name (such as rail0).
using CableJob = std::tuple<PlaneId, Role, Role, std::string_view>;

enum class SchedulerKind : std::uint8_t { slurm, kubernetes };
constexpr auto enum_names(SchedulerKind /*tag*/) { return names("slurm", "kubernetes"); }

struct SchedulerSetup {
  SchedulerKind kind = SchedulerKind::slurm;
  std::string host{};        // where scontrol works; blank for this machine
  std::string kubeconfig{};  // blank for kubectl's own
  std::string context{};
};

// Limits for the guards, which are the safety checks before an isolation. docs/isolation.md describes each.
struct GuardLimits {
  Ratio max_uplinks{0.25};  // the share of its uplinks that a switch may lose
  Ratio max_hosts{0.05};    // the share of hosts that may be out of service
  std::uint32_t actions_per_hour = 20;
  Ratio min_confidence{0.9};
  Millis max_run_age = std::chrono::minutes(30);
  std::uint32_t max_faults = 3;  // in one verdict
  bool operator==(const GuardLimits&) const = default;
};

// The inventory's settings for taking links and hosts out of service.
struct Operations {
  std::optional<SchedulerSetup> scheduler{};
  GuardLimits guards{};
};

// The plan of a cluster. An id is an index, in the order in which things were added.
class Inventory {
 public:
  std::string name;
  Operations operations;
  // The NVLink switch trays, each with its `nvlink_domain`. Only their BMCs are read, so they have no DeviceId.
  std::vector<Device> switch_trays;
  // What `inventory assign` takes from for further switches.
  std::optional<InterfaceAddress> loopback_pool;
  std::optional<AsnRange> asn_pool;

  std::optional<DeviceId> add_device(Device device);  // empty if the name is already used
  PlaneId add_plane(Plane plane);
  CableId add_cable(Cable cable);

  const std::vector<Device>& devices() const { return devices_; }
  const std::vector<Plane>& planes() const { return planes_; }
  const std::vector<Cable>& cables() const { return cables_; }
  std::size_t port_count() const { return cables_.size() * 2; }

  const Device& operator[](DeviceId id) const { return devices_[index_of(id)]; }
  const Plane& operator[](PlaneId id) const { return planes_[index_of(id)]; }
  const Cable& operator[](CableId id) const { return cables_[index_of(id)]; }
  const Port& operator[](PortId id) const { return cables_[index_of(id) / 2].ends[index_of(id) % 2]; }
  const Device& owner(PortId id) const { return (*this)[(*this)[id].device]; }
  // The same as Port::device, but from a table that is small enough to stay in the CPU's cache.
  DeviceId device_at(PortId id) const { return owners_[index_of(id)]; }
  const Plane& plane_of(PortId id) const { return (*this)[(*this)[cable_of(id)].plane]; }
  std::span<const PortId> ports_of(DeviceId id) const { return ports_[index_of(id)]; }

  std::optional<DeviceId> find_device(const std::string& wanted) const;
  std::optional<PlaneId> find_plane(std::string_view wanted) const;
  std::optional<PortId> find_port(DeviceId device, std::string_view wanted) const;
  std::vector<std::string> device_names() const;
  std::vector<std::string> names_of(const std::vector<DeviceId>& ids) const;
  std::vector<std::string> plane_names() const;

  std::optional<Speed> planned_speed(CableId id) const;
  CableJob job_of(CableId id) const;
  bool touches_planned_device(CableId id) const;
  bool is_uplink(CableId id) const { return !owner(ends_of(id)[0]).is_host() && !owner(ends_of(id)[1]).is_host(); }
  // Whether a BGP session is planned on the cable: it joins two switches, and has addresses or is unnumbered.
  bool has_planned_session(CableId id) const;
  void set_profile(DeviceId id, std::string profile) { devices_[index_of(id)].profile = std::move(profile); }
  void set_asn(DeviceId id, Asn asn) { devices_[index_of(id)].asn = asn; }
  void set_loopback(DeviceId id, Ipv4 loopback) { devices_[index_of(id)].loopback = loopback; }
  void replace_plane(PlaneId id, Plane plane) { planes_[index_of(id)] = std::move(plane); }
  void set_address(PortId id, InterfaceAddress address) {
    cables_[index_of(id) / 2].ends[index_of(id) % 2].address = address;
  }

  void reserve_cables(std::size_t count) { cables_.reserve(count); }

  std::string target_of(PortId id) const;  // DEVICE:PORT, percent-encoded
  std::string place_of(CableId id) const;  // SHEET:LINE
  std::string describe(CableId id) const;  // both ends, for people

 private:
  std::vector<Device> devices_;
  std::vector<Plane> planes_;
  std::vector<Cable> cables_;
  std::vector<std::vector<PortId>> ports_;
  std::vector<DeviceId> owners_;
  std::unordered_map<std::string, DeviceId> by_name_;
};

// Parses DEVICE:PORT.
Result<PortId> find_target_port(const Inventory& inventory, std::string_view target);

}  // namespace starctl
