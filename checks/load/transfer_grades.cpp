#include "checks/load/transfer_grades.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "evidence/device_facts.h"

// Grades RDMA transfers. Transfers that should perform alike form a class. A transfer is good if it completes and
// reaches both a share of its class's median and the bandwidth that the link rate and the profile require. If even the
// median misses that bandwidth, the class has a shortfall and only the share applies, so that a slow part still stands
// out. localize_faults then finds the faulty parts from the good and bad transfers.

namespace starctl {
namespace {

constexpr std::uint32_t kBytesThatFillALink = 65536;  // smaller messages test the message rate
// Latency and message rate vary with the CPU and the path, and Soft-RoCE with host load, so they need a lower share.
constexpr double kLooseShare = 0.5;
constexpr double kSoftwareShare = 0.25;

using ClassKey =
    std::tuple<PlaneId, bool, RdmaOperation, Measure, std::uint32_t, bool, std::uint64_t, std::optional<std::size_t>>;

ClassKey class_of(const Inventory& inventory, const Transfer& transfer) {
  const TransferSpec& spec = transfer.record.spec;
  auto crossed = transfer.uplinks.value_or(std::vector<PortId>());
  crossed.insert(crossed.end(), {transfer.from, transfer.to});
  std::uint64_t slowest = UINT64_MAX;
  for (const PortId port : crossed)
    slowest = std::min(slowest, inventory.planned_speed(cable_of(port)).value_or(Speed{UINT64_MAX}).megabits);
  const bool is_same_leaf = inventory[peer_of(transfer.from)].device == inventory[peer_of(transfer.to)].device;
  return {inventory[cable_of(transfer.from)].plane,
          transfer.from == transfer.to,
          spec.operation,
          spec.measure,
          spec.bytes,
          spec.both_ways,
          slowest,
          spec.measure == Measure::latency ? std::optional<std::size_t>(is_same_leaf ? 0 : 1) : std::nullopt};
}

// A transfer says nothing about the path if one side failed to set up or was lost.
bool is_path_evidence(const Transfer& transfer) {
  if (transfer.record.pattern == Pattern::incast || !transfer.record.starter || !transfer.record.target) return false;
  return transfer.agent_error() == nullptr || transfer.agent_error()->kind == AgentErrorKind::path ||
         transfer.agent_error()->kind == AgentErrorKind::wrong_data;
}

void set_thresholds(const Cluster& cluster, std::uint64_t slowest_cable, TransferClass& group) {
  std::map<PortId, double> best;
  for (const Transfer* transfer : group.transfers) {
    if (!transfer->is_complete()) continue;
    for (const PortId port : {transfer->from, transfer->to}) best[port] = std::max(best[port], score_of(*transfer));
  }
  std::vector<double> scores;
  std::vector<double> required;
  for (const auto& [port, score] : best) {
    scores.push_back(score);
    required.push_back(least_bandwidth_of(cluster, port));
  }
  const TransferSpec& spec = group.spec;
  const PortId sample = group.transfers.front()->from;
  const auto& limits = cluster.profile_of(cluster.inventory[sample].device).load;
  const bool fills_link = spec.measure == Measure::bandwidth && spec.bytes >= kBytesThatFillALink;
  double share = std::min(limits.min_fleet_share.value_or(Ratio{}).value, fills_link ? 1 : kLooseShare);
  if (is_software_port(cluster, sample)) share = spec.measure == Measure::latency ? 0 : std::min(share, kSoftwareShare);
  group.typical = median_of(scores);
  group.least = share * group.typical;
  const std::string bound = spec.measure == Measure::latency ? "at most " : "at least ";
  group.expected = group.least == 0
                       ? "a transfer that completes"
                       : fmt::format("{}{}, as the median of the ports' best results is {}", bound,
                                     describe_score(spec, group.least), describe_score(spec, group.typical));

  const double of_cable = 1e6 * static_cast<double>(slowest_cable) * limits.min_link_share.value_or(Ratio{1}).value;
  const double floor =
      fills_link ? std::min(median_of(required), of_cable) * (spec.both_ways && !group.is_loopback ? 2 : 1) : 0;
  if (floor <= group.least) return;
  const std::string requirement =
      fmt::format("{}{}, based on the link rate and the profile", bound, describe_score(spec, floor));
  if (group.typical < floor) {
    group.shortfall = requirement;
    group.floor = floor;
    return;
  }
  group.least = floor;
  group.expected = requirement;
}

}  // namespace

bool is_software_port(const Cluster& cluster, PortId port) {
  const RdmaPort* rdma = find_rdma_port(cluster.inventory, port, cluster.facts[cluster.inventory[port].device]);
  return rdma != nullptr && rdma->is_software;
}

double required_bandwidth(const Profile& profile, std::optional<Speed> link) {
  const auto megabits = [](std::optional<Speed> speed) {
    return static_cast<double>(speed.value_or(Speed{}).megabits);
  };
  const double of_link = megabits(link) * profile.load.min_link_share.value_or(Ratio{}).value;
  return 1e6 * std::max(of_link, megabits(profile.load.min_bandwidth));
}

double least_bandwidth_of(const Cluster& cluster, PortId port) {
  const DeviceId host = cluster.inventory[port].device;
  const Profile& profile = cluster.profile_of(host);
  const RdmaPort* rdma = find_rdma_port(cluster.inventory, port, cluster.facts[host]);
  auto rate = cluster.inventory.planned_speed(cable_of(port));
  if (!rate) rate = profile.nic.rate;
  if (!rate && rdma != nullptr) rate = rdma->rate;
  return required_bandwidth(profile, is_software_port(cluster, port) ? std::nullopt : rate);
}

double score_of(const Transfer& transfer) {
  const auto& latency = transfer.record.starter->latency;
  return latency ? 1 / seconds_in(std::max(latency->median, Nanos(1))) : transfer.bits_per_second();
}

std::string describe_score(const TransferSpec& spec, double score) {
  return spec.measure == Measure::latency ? as_time(Nanos(std::llround(1e9 / score))) : as_bit_rate(score);
}

TransferGrades grade_transfers(const Cluster& cluster) {
  std::map<ClassKey, TransferClass> classes;
  for (const Transfer& transfer : cluster.facts.load.transfers) {
    if (!is_path_evidence(transfer)) continue;
    const TransferClass empty{.is_loopback = transfer.from == transfer.to, .spec = transfer.record.spec};
    classes.try_emplace(class_of(cluster.inventory, transfer), empty).first->second.transfers.push_back(&transfer);
  }
  TransferGrades grades;
  for (auto& [key, group] : classes) {
    set_thresholds(cluster, std::get<std::uint64_t>(key), group);
    for (const Transfer* transfer : group.transfers)
      group.attempts.push_back({parts_of(*transfer, group),
                                transfer->is_complete() && score_of(*transfer) >= group.least,
                                transfer->uplinks.has_value()});
    group.localization = localize_faults(group.attempts);
    grades.classes.push_back(std::move(group));
  }
  return grades;
}

std::vector<std::size_t> parts_of(const Transfer& transfer, const TransferClass& group) {
  if (group.is_loopback) return {index_of(transfer.from)};
  auto arrivals = transfer.uplinks.value_or(std::vector<PortId>());
  arrivals.insert(arrivals.end(), {peer_of(transfer.from), transfer.to});
  std::set<std::size_t> parts;
  for (const PortId arrival : arrivals) {
    const PortId directed = group.spec.operation == RdmaOperation::read ? peer_of(arrival) : arrival;
    parts.insert(index_of(group.is_directed() ? directed : ends_of(cable_of(arrival))[0]));
  }
  return {parts.begin(), parts.end()};
}

}  // namespace starctl
