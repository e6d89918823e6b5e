#include <algorithm>
#include <map>
#include <set>

#include "checks/load/loaded.h"
#include "checks/load/nccl_grades.h"
#include "core/host_set.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

std::string hosts_of(const Inventory& inventory, const CollectiveRun& run) {
  std::vector<std::string> names;
  names.reserve(run.members.size());
  for (const Member& member : run.members) names.push_back(inventory[member.host].name);
  return fold_host_set(names);
}

// For each host, the smallest bad group that contains it. Slow groups that were good on a retry are ignored.
std::map<std::size_t, std::size_t> smallest_bad_groups(const NcclGrades& grades) {
  std::set<std::vector<std::size_t>> good;
  for (const Attempt& attempt : grades.attempts) {
    if (attempt.is_good) good.insert(attempt.parts);
  }
  std::vector<std::size_t> open = grades.localization.open;
  std::erase_if(open, [&](std::size_t i) { return grades.scores[i] > 0 && good.contains(grades.attempts[i].parts); });
  std::ranges::stable_sort(open, {}, [&](std::size_t i) { return grades.attempts[i].parts.size(); });
  std::map<std::size_t, std::size_t> groups;
  for (const std::size_t i : open) {
    const auto& parts = grades.attempts[i].parts;
    if (std::ranges::any_of(parts, [&](std::size_t part) { return groups.contains(part); })) continue;
    for (const std::size_t part : parts) groups[part] = i;
  }
  return groups;
}

void judge_nccl_network(const CollectivesView& cluster, Findings& findings) {
  const NcclGrades grades = grade_nccl_groups(cluster);
  const auto bad_groups = smallest_bad_groups(grades);
  std::map<std::size_t, std::size_t> largest_good;
  for (std::size_t i = 0; i < grades.attempts.size(); ++i) {
    if (!grades.attempts[i].is_good) continue;
    for (const std::size_t part : grades.attempts[i].parts) {
      std::size_t& kept = largest_good.try_emplace(part, i).first->second;
      if (grades.attempts[i].parts.size() > grades.attempts[kept].parts.size()) kept = i;
    }
  }
  const auto describe_run = [&](std::size_t i) {
    return fmt::format("{} on {}", describe_nccl_run(*grades.runs[i], grades.scores[i]),
                       hosts_of(cluster.inventory, *grades.runs[i]));
  };
  const auto expected = [&](std::size_t i) {
    return "correct values, at " + as_byte_rate(grades.least[i]) + " or more";
  };
  const auto healthy_hosts = grade_nccl_hosts(cluster).localization.cleared;
  for (const std::size_t part : healthy_hosts) {
    const auto host = id_at<DeviceId>(part);
    if (const auto faulty = grades.localization.faulty.find(part); faulty != grades.localization.faulty.end()) {
      const std::size_t i = faulty->second.back();
      findings.on(host).fail(expected(i),
                             fmt::format("{}; the same happened in {} whose other hosts are known to be good",
                                         describe_run(i), counted(faulty->second.size(), "group")));
    } else if (bad_groups.contains(part)) {
      findings.on(host).fail(expected(bad_groups.at(part)),
                             describe_run(bad_groups.at(part)) + "; no smaller group shows which host or link it is");
    } else if (largest_good.contains(part) && !cluster.facts[host].lost) {
      findings.on(host).pass(describe_nccl_run(*grades.runs[largest_good[part]], grades.scores[largest_good[part]]));
    } else if (cluster.scope.hosts().size() == 1) {
      findings.on(host).skip("it is the only host");
    } else {
      findings.on(host).error(why_unmeasured(cluster, host, "NCCL had no working host to run with"));
    }
  }
}

}  // namespace

Check nccl_network() {
  return {{.id = "nccl.network",
           .summary = "NCCL collectives across hosts are correct, and no host slows them down",
           .reads = "NCCL on all hosts, on pairs, on the halves of a slow group, and on suspects with good hosts.",
           .why = "This tests the whole path that jobs use: GPU, PCIe, NIC and fabric.",
           .remedy = "Run `starctl probe rdma` on the named hosts to find the faulty port."},
          judge_nccl_network};
}

}  // namespace starctl::checks
