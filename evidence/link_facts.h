#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "evidence/fact.h"
#include "evidence/network_facts.h"
#include "inventory/inventory.h"

namespace starctl {

// Why a device's ports were read. This also decides what is read.
enum class ReadKind : std::uint8_t {
  login,        // state, speed and addresses
  cabling,      // as `login`, plus neighbours
  health,       // as `cabling`, plus counters, optical power and settings
  fec,          // counters, before and after a bit error test
  recheck,      // state alone, after a test
  routes,       // InfiniBand's forwarding tables
  sweep_start,  // counters, before and after a sweep under adaptive routing
  sweep_end,
  soak_start,  // counters, before and after a soak
  soak_end,
  after_sweep,  // counters, to confirm that they counted the probes
  traffic,      // packets and queue drops alone, between the steps of a sweep
};
constexpr auto enum_names(ReadKind /*tag*/) {
  return names("login", "cabling", "health", "fec", "recheck", "routes", "sweep_start", "sweep_end", "soak_start",
               "soak_end", "after_sweep", "traffic");
}
constexpr bool reads_neighbours(ReadKind read_kind) {
  return read_kind == ReadKind::cabling || read_kind == ReadKind::health;
}
constexpr bool reads_counters(ReadKind read_kind) {
  return read_kind != ReadKind::login && read_kind != ReadKind::cabling && read_kind != ReadKind::recheck &&
         read_kind != ReadKind::routes;
}

enum class LinkCounter : std::uint8_t {
  errors,
  discards,
  flaps,
  corrected_bits,
  uncorrectable,
  pauses,
  storms,
  sent_bytes,
  sent_packets,
  received_bytes,
  received_packets,
  queue_drops,  // on egress
  ecn_marks,
};
constexpr auto enum_names(LinkCounter /*tag*/) {
  return names("errors", "discards", "flaps", "corrected_bits", "uncorrectable", "pauses", "storms", "sent_bytes",
               "sent_packets", "received_bytes", "received_packets", "queue_drops", "ecn_marks");
}

// By port: how much each counter that could be read rose.
using PortRises = std::map<PortId, std::map<LinkCounter, std::uint64_t>>;

struct Sampled {
  std::uint64_t total = 0;
  std::optional<std::uint64_t> rise{};  // the increase, if the counter was read twice
  bool is_stuck = false;                // saturated at its maximum
};

// How a port's counters showed that they are not being updated.
enum class Standstill : std::uint8_t {
  none,
  whole_switch,  // no counter of any port moved for `kLongestSilence`
  under_probes,  // its byte counter did not rise, although probes left through the port
};

// Switches refresh their counters every 1 to 10 s.
constexpr Millis kLongestCounterRefresh{12'000};
// LLDP alone moves a port's counters every 30 s.
constexpr Millis kLongestSilence = Millis(30'000) + kLongestCounterRefresh;

// The device at the far end of a port, as LLDP reports it.
struct Neighbour {
  std::string system{};
  std::string port{};
  std::string port_description{};
  std::string chassis{};
  std::string description{};
};

struct EcnThresholds {
  Bytes least;
  Bytes most;
  auto operator<=>(const EcnThresholds&) const = default;
};

// A member that is empty was not read.
struct PortQos {
  std::optional<Priorities> pfc{};
  std::optional<DscpMap> dscp{};
  std::optional<std::map<std::uint64_t, EcnThresholds>> ecn{};  // by priority, where ECN is on
  std::optional<bool> watchdog{};
  std::optional<Priorities> headroom{};  // the priorities with buffer for what arrives after a pause frame was sent
};

struct LinkPort {
  std::string name;
  std::string alias{};
  std::string mac{};
  std::string pci_address{};
  std::optional<Guid> guid{};  // of an InfiniBand adapter
  std::optional<LinkState> state{};
  std::optional<Speed> speed{};
  std::optional<int> lanes{};
  std::optional<Fec> fec{};
  std::optional<std::uint32_t> mtu{};
  std::vector<InterfaceAddress> addresses{};  // IPv4
  std::vector<InterfaceAddress> ipv6_addresses{};
  std::vector<Neighbour> neighbours{};
  bool is_virtual = false;
  bool is_in_band = false;  // read through InfiniBand's management packets

  std::optional<Micros> interval{};  // a lower bound of the time between the two readings
  std::map<LinkCounter, Sampled> counters{};
  std::vector<Sampled> lane_errors{};  // bits, before FEC
  std::optional<Ber> raw_ber{};  // this and the next are the device's own figures, since its counters were cleared
  std::optional<Ber> effective_ber{};
  std::optional<OpticalModule> optics{};
  std::optional<Error> optics_gap{};  // why a module that may be there was not read
  bool has_mlxlink = false;
  bool is_stormed = false;  // the PFC watchdog reports a storm
  Standstill standstill = Standstill::none;
  PortQos qos{};

  const Sampled* counter(LinkCounter which) const { return counters.contains(which) ? &counters.at(which) : nullptr; }
  std::optional<std::uint64_t> rise_of(LinkCounter which) const {
    return counters.contains(which) ? counters.at(which).rise : std::nullopt;
  }
  void count(LinkCounter which, std::optional<std::uint64_t> more) {
    if (more) counters[which].total += *more;
  }
};

struct BgpSession {
  std::string peer;
  std::string state;  // empty if the switch does not report it

  bool is_up() const { return lowercase(state) == "established"; }
  bool is_down() const { return !state.empty() && !is_up(); }
};

// Whether the session is with the device at the port's other end. It is named by its interface, or by the peer's
// address. `far` is the address that the plan has for that end.
bool runs_on(const BgpSession& session, const LinkPort& port, const std::optional<InterfaceAddress>& far);

struct PortTable {
  std::string hostname{};
  std::deque<LinkPort> ports{};
  std::optional<Error> neighbours_gap{};
  Fact<std::vector<BgpSession>> bgp{};
  Fact<std::string> hash_seed{};        // empty if it is random
  Micros clock{};                       // when it was read
  bool counters_are_cached = false;     // by a daemon, which can stop while the switch keeps forwarding
  std::optional<Micros> still_since{};  // when the cached counters were first seen at their present values

  LinkPort& port(std::string_view name);  // created on first use
  const LinkPort* find(std::string_view name) const;

 private:
  std::map<std::string, std::size_t, std::less<>> places_;
};

// Fills in `later` with how much each counter rose since `earlier`.
void add_rises(const LinkPort& earlier, Micros interval, LinkPort& later);

// If the port's counters are not being updated, says why a count of zero proves nothing.
std::optional<Error> standstill_of(const LinkPort& port);

// Whether the port receives PFC pause frames and has sent almost nothing.
bool is_held_by_pauses(const LinkPort& port);

// Bits a second on each lane, including the overhead of encoding and FEC.
double lane_bit_rate(Speed speed, int lanes);
// The number of lanes. If the port does not report it, this assumes the most lanes that its speed can use.
int lanes_of(const LinkPort& port);

// The bit error rate during the sample. If lanes are counted separately, it is that of the worst lane.
std::optional<Ber> sampled_raw_ber(const LinkPort& port);

// Whether the port has lanes of 50G or more, which need FEC.
bool needs_fec(const LinkPort& port);
// Returns the reason if the port's FEC counters would not rise even if there were errors.
std::optional<Error> fec_counter_trouble(const LinkPort& port);

// The two bounds are equal if it is known which transmit lane is connected to which receive lane.
struct LossBounds {
  Decibels least;
  Decibels most;
};
// The optical loss from one end's transmitter to the other end's receiver, on the worst lane.
std::optional<LossBounds> optical_loss(const LinkPort& from, const LinkPort& to);
// In dBm. A module with no signal reports kNoLight, but some report as much as kDark.
constexpr double kNoLight = -40;
constexpr double kDark = -30;
// Whether the port's module also serves another port.
bool shares_its_module(const LinkPort& port);

struct LinkLimits {
  Decibels max_optical_loss{2.5};
  Ber max_raw_ber{1e-6};  // before FEC
  Ber max_ber{1e-12};     // after FEC, or on a link without FEC
  Celsius max_module_temperature{75};
  Ber test_ber{1e-12};  // a bit error test runs long enough to prove a rate below this
  Ratio confidence{0.95};
};

}  // namespace starctl
