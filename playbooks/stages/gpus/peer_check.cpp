#include <algorithm>
#include <set>

#include "checks/load/gpu_findings.h"
#include "checks/load/loaded.h"
#include "playbooks/stages/gpus/stage.h"

namespace starctl::checks {
namespace {

constexpr double kPeerShareOfFleet = 0.9;

// Without a floor, a host's GPUs may be joined unevenly, as by bridges and PCIe. Then only like pairs are compared.
using PairKind = std::tuple<std::string, std::string, std::string, std::string>;  // profile, model, from, to

struct PeerCopy {
  const Gpu* from;
  const Gpu* to;
  GpuFigure figure;
  std::optional<double> floor;
  PairKind kind;
  std::string expected{};
  std::string fault{};  // empty if it has none
};

std::vector<PeerCopy> copies_among(const GpusView& cluster, DeviceId host, const std::vector<const Gpu*>& gpus) {
  std::vector<PeerCopy> copies;
  for (const Gpu* from : gpus) {
    const auto floor = floor_of(cluster, host, *from, GpuTest::peer, std::nullopt);
    for (const Gpu* to : gpus) {
      if (from == to) continue;
      copies.push_back(
          {from,
           to,
           figure_of(cluster.measurements.at(host), GpuTest::peer, from->address, to->address),
           floor,
           {cluster.inventory[host].profile, from->model, floor ? "" : from->address, floor ? "" : to->address}});
    }
  }
  return copies;
}

void find_fault(PeerCopy& copy, double typical, double share) {
  const GpuFigure& figure = copy.figure;
  const auto& failure = figure.agent_error;
  copy.expected = "every copy completes, with right values";
  if (figure.wrong > 0) {
    copy.fault = counted(figure.wrong, "wrong value");
  } else if (failure &&
             (failure->kind == AgentErrorKind::own || (copy.floor && failure->kind == AgentErrorKind::unsupported))) {
    copy.fault = failure->message;
  } else if (const double least = std::max(copy.floor.value_or(0), typical * share);
             figure.rate && *figure.rate < least) {
    copy.expected = "at least " + gpu_rate_text(GpuTest::peer, least);
    copy.fault = gpu_rate_text(GpuTest::peer, *figure.rate);
  }
}

// A GPU is to blame if all of its copies in one direction are bad, there are several, and some others are good.
std::set<const Gpu*> gpus_to_blame(const std::vector<const Gpu*>& gpus, const std::vector<PeerCopy>& copies) {
  std::set<const Gpu*> blamed;
  for (const Gpu* gpu : gpus) {
    for (const auto end : {&PeerCopy::from, &PeerCopy::to}) {
      const auto is_bad = [&](const PeerCopy& copy) { return copy.*end == gpu && !copy.fault.empty(); };
      const auto is_good = [&](const PeerCopy& copy) {
        return copy.*end == gpu && copy.fault.empty() && copy.figure.rate;
      };
      if (std::ranges::count_if(copies, is_bad) > 1 && std::ranges::none_of(copies, is_good)) blamed.insert(gpu);
    }
  }
  return blamed;
}

std::string describe_copy(const PeerCopy& copy) {
  return fmt::format("from {} to {}: {}", copy.from->address, copy.to->address, copy.fault);
}

void judge_unblamed_gpu(const GpusView& cluster, DeviceId host, const Gpu* gpu, const std::vector<PeerCopy>& copies,
                        Findings& findings) {
  std::vector<double> rates;
  bool is_complete = true;
  bool has_floor = false;
  for (const PeerCopy& copy : copies) {
    if (copy.from != gpu) continue;
    if (!copy.fault.empty())
      return findings.on(host, gpu->address)
          .located(false)
          .among({"GPU " + copy.from->address, "GPU " + copy.to->address})
          .fail(copy.expected, describe_copy(copy));
    if (copy.figure.rate) rates.push_back(*copy.figure.rate);
    const auto& failure = copy.figure.agent_error;
    is_complete = is_complete && (copy.figure.rate || (failure && failure->kind == AgentErrorKind::unsupported));
    has_floor = copy.floor.has_value();
  }
  if (!is_complete)
    return findings.on(host, gpu->address).error(why_unmeasured(cluster, host, "not all of its copies were measured"));
  if (rates.empty()) return findings.on(host, gpu->address).skip("it has peer access to no sound GPU");
  const std::string observed = fmt::format("at least {} to {}", gpu_rate_text(GpuTest::peer, std::ranges::min(rates)),
                                           counted(rates.size(), "other GPU"));
  if (has_floor) return findings.on(host, gpu->address).pass(observed);
  findings.on(host, gpu->address)
      .warn("a floor to compare it with", fmt::format("{}; no floor is known for {}", observed, gpu->model),
            "Set gpu.min_peer_copy in the host's profile.");
}

void judge_copies(const GpusView& cluster, DeviceId host, const std::vector<const Gpu*>& gpus,
                  std::vector<PeerCopy>& copies, Findings& findings) {
  const auto blamed = gpus_to_blame(gpus, copies);
  const auto is_bad = [](const PeerCopy& copy) { return !copy.fault.empty(); };
  if (2 * blamed.size() > gpus.size()) {
    const PeerCopy& first = *std::ranges::find_if(copies, is_bad);
    return findings.on(host).fail(first.expected,
                                  fmt::format("{} of {} are bad, such as {}", std::ranges::count_if(copies, is_bad),
                                              counted(copies.size(), "copy", "copies"), describe_copy(first)),
                                  "See the host's nvlink and nvswitch checks, and pcie.acs.");
  }
  for (const Gpu* gpu : blamed) {
    const PeerCopy& first = *std::ranges::find_if(
        copies, [&](const PeerCopy& copy) { return is_bad(copy) && (copy.from == gpu || copy.to == gpu); });
    findings.on(host, gpu->address)
        .fail(first.expected, "its copies with every other GPU are bad, such as " + describe_copy(first));
  }
  std::erase_if(copies, [&](const PeerCopy& copy) { return blamed.contains(copy.from) || blamed.contains(copy.to); });
  for (const Gpu* gpu : gpus) {
    if (!blamed.contains(gpu)) judge_unblamed_gpu(cluster, host, gpu, copies, findings);
  }
}

// A GPU that hung or faulted by itself was left out of the copies. It gets an error, and the others are judged without
// it.
std::vector<const Gpu*> gpus_in_peer_copies(const GpusView& cluster, DeviceId host, Findings& findings) {
  const auto& own = cluster.measurements.at(host);
  auto gpus = tested_gpus(cluster, host, own, GpuTest::peer, findings);
  if (gpus.size() == 1) findings.on(host).skip("it has one GPU");
  if (gpus.size() == 1) return {};
  std::erase_if(gpus, [&](const Gpu* gpu) {
    const auto takes_part = [&](const GpuMeasurement& each) {
      return !each.peer.empty() && (each.gpu == gpu->address || each.peer == gpu->address);
    };
    return std::ranges::none_of(own, takes_part) &&
           report_gpu_fault(cluster, host, gpu->address, figure_of(own, GpuTest::peer, gpu->address), findings);
  });
  return gpus;
}

void judge_peer_copy(const GpusView& cluster, Findings& findings) {
  if (!was_asked_for(cluster, GpuTest::peer, findings)) return;
  std::map<DeviceId, std::vector<const Gpu*>> gpus;
  std::map<PairKind, std::vector<double>> rates;
  for (const DeviceId host : cluster.hosts) {
    gpus[host] = gpus_in_peer_copies(cluster, host, findings);
    for (const PeerCopy& copy : copies_among(cluster, host, gpus[host])) {
      if (copy.figure.rate) rates[copy.kind].push_back(*copy.figure.rate);
    }
  }
  std::map<PairKind, double> typical;
  for (const auto& [kind, all] : rates) typical[kind] = median_of(all);
  for (const auto& [host, own] : gpus) {
    const double share =
        std::min(cluster.profile_of(host).load.min_fleet_share.value_or(Ratio{}).value, kPeerShareOfFleet);
    auto copies = copies_among(cluster, host, own);
    for (PeerCopy& copy : copies) find_fault(copy, typical[copy.kind], share);
    judge_copies(cluster, host, own, copies, findings);
  }
}

}  // namespace

Check gpu_peer_copy() {
  return {{.id = "gpu.peer_copy",
           .summary = "each pair of a host's GPUs copies correctly, and at the speed of its NVLinks",
           .reads = "A verified copy from each GPU to each other, one at a time.",
           .why = "An NVLink can be up and still be slow, which slows every collective.",
           .remedy = "See the host's nvlink checks. Reset the GPUs and test again, or replace the baseboard.",
           .blames = Blames::gpu},
          judge_peer_copy};
}

}  // namespace starctl::checks
