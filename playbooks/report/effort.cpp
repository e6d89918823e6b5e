#include "playbooks/report/effort.h"

#include <algorithm>

#include "checks/catalogue.h"
#include "evidence/device_facts.h"
#include "inventory/profiles/profile_values.h"
#include "playbooks/stages/soak/stage.h"
#include "playbooks/stages/sweep/stage.h"

namespace starctl {
namespace {

// Whether the keys in this section of a profile can decide the check.
bool is_judged_by(const CheckSpec& check, std::string_view section) {
  const std::string_view family = check.id.substr(0, check.id.find('.'));
  if (section == "load") return check.needs == Needs::load;
  if (section == "cpu") return equals_any(family, {"cpu", "numa", "memory"});
  if (section == "gpu") return equals_any(family, {"gpu", "soak"});
  if (section == "nvlink") return equals_any(family, {"nvlink", "nvswitch", "xgmi"});
  if (section == "nic") return equals_any(family, {"nic", "net", "port", "rdma", "roce"});
  if (section == "system") return equals_any(family, {"system", "kernel", "disk", "limits", "bmc"});
  return section.starts_with(family);
}

// The size of a profile's value, if a larger or a smaller one is stricter.
template <class T>
std::optional<double> magnitude_of(const T& value) {
  if constexpr (std::is_same_v<T, std::uint64_t> || std::is_same_v<T, double>) return static_cast<double>(value);
  if constexpr (std::is_same_v<T, Speed>) return value.bits_a_second();
  if constexpr (std::is_same_v<T, Bytes>) return static_cast<double>(value.count);
  if constexpr (std::is_same_v<T, Millis>) return static_cast<double>(value.count());
  if constexpr (std::is_same_v<T, Ratio> || std::is_same_v<T, Decibels>) return value.value;
  if constexpr (std::is_same_v<T, Celsius>) return value.degrees;
  if constexpr (std::is_same_v<T, PcieLink>) return value.gigatransfers * value.lanes;
  return std::nullopt;
}

// A profile is weaker if it drops a key or loosens a limit. Another driver version is neither weaker nor stronger,
// unless `with_values` is set: then each such value is a demand of its own.
std::map<std::string, Strength> strength_by_section(const Profile& profile, bool with_values = false) {
  std::map<std::string, Strength> sections;
  Profile::fields(
      [&](std::string_view section, std::string_view key, const auto& member) {
        Strength& strength = sections[std::string(section)];
        const std::string name = fmt::format("profile key {}.{}", section, key);
        if constexpr (requires { member.has_value(); }) {
          if (!member) return;
          const auto size = equals_any(key, {"gid_index", "max_read_request"}) ? std::nullopt : magnitude_of(*member);
          if (!size) {
            strength.includes(with_values ? fmt::format("{} of {}", name, value_text(*member)) : name);
          } else if (key.starts_with("max_") || key == "fatal_errors") {
            strength.at_most(name, *size, value_text(*member));
          } else {
            strength.at_least(name, *size, value_text(*member));
          }
        } else if (!member.empty() && !equals_any(key, {"harmless_xids", "allowed_processes"})) {
          strength.includes(name);
          if constexpr (std::is_same_v<std::decay_t<decltype(member)>, Patterns>) {
            if (with_values) strength.includes(fmt::format("{} of {}", name, join(member, " or ")));
          }
        }
      },
      profile);
  return sections;
}

void add_strengths(const RunPlan& plan, Effort& effort) {
  std::map<std::string, std::map<std::string, Strength>> profiles;
  for (const DeviceId host : plan.scope.hosts()) {
    const std::string& reference = plan.inventory[host].profile;
    if (!reference.empty() && !profiles.contains(reference))
      profiles[reference] = strength_by_section(plan.profiles.at(reference));
  }
  for (const Stage& stage : plan.playbook.stages) {
    for (const Check* check : stage.checks) {
      const std::string id(check->spec.id);
      effort.of_check[id] += stage.type->strength(stage.settings, id, plan.inventory);
      if (stage.traits().depends_on_all_hosts && !equals_any(id, {"soak.gpus", "soak.command", "nccl.host"}))
        effort.group_checks.insert(id);
      for (const auto& [reference, sections] : profiles) {
        for (const auto& [section, strength] : sections) {
          if (is_judged_by(check->spec, section)) effort.of_profile[{reference, id}] += strength;
        }
      }
    }
  }
}

// A soak takes hours, and compares nothing with the versions in a profile. So a new profile does not need it again.
void add_profile_values(const RunPlan& plan, Effort& effort) {
  for (const auto& [reference, profile] : plan.profiles) {
    if (reference.empty()) continue;
    for (const auto& [section, strength] : strength_by_section(profile, true)) {
      for (const Check& check : all_checks()) {
        if (is_judged_by(check.spec, section) && !check.spec.id.starts_with("soak."))
          effort.profile_values[{reference, std::string(check.spec.id)}] += strength;
      }
    }
  }
}

void add_lengths(const RunPlan& plan, const ClusterFacts& facts, const RunResult& result, Effort& effort) {
  constexpr double kShareOfAWholeSoak = 0.95;  // as in soak.traffic
  if (const auto* soak = plan.playbook.find<SoakStage>()) {
    for (const auto& [host, own] : facts.load.soak)
      effort.soaks[host] =
          own.lasted() >= soak->time * kShareOfAWholeSoak ? soak->time : std::chrono::floor<Millis>(own.lasted());
  }
  for (const GradedCable& cable : result.links.grades) {
    const bool is_measured = plan.manifest.apply && cable.ends[0].lanes && cable.ends[1].lanes;
    effort.bit_error_tests[cable.cable] = {is_measured ? std::chrono::ceil<Millis>(cable.plan.duration) : Millis(),
                                           cable.plan.method == BerMethod::prbs};
  }
}

// The route survey stores only its failures. So it stands for traffic between all hosts that passed it, unless a switch
// lacked a route. Where no survey was possible, the sweep's answered flows count. One ping shows too little.
void add_traffic(const RunPlan& plan, const ClusterFacts& facts, const RunResult& result, Effort& effort) {
  if (plan.playbook.find<SweepStage>() == nullptr) return;
  std::set<DeviceId> surveyed;
  for (const Finding& finding : result.findings) {
    const auto device = finding.check == "fabric.routes" ? plan.inventory.find_device(finding.device) : std::nullopt;
    if (!device) continue;
    if (unwaived_status(finding) >= Status::error && !plan.inventory[*device].is_host()) return;
    if (finding.status == Status::pass && plan.inventory[*device].is_host()) surveyed.insert(*device);
  }
  for (const auto& [id, flow] : facts.sweep.flows) {
    if (flow.trace.round_trip && surveyed.empty()) effort.exchanged_traffic.push_back({flow.from, flow.to});
  }
  std::map<PlaneId, std::vector<PortId>> by_plane;
  for (const auto& [port, failure] : facts.sweep.ports) {
    if (failure.empty() && surveyed.contains(plan.inventory.device_at(port)))
      by_plane[plan.inventory[cable_of(port)].plane].push_back(port);
  }
  for (auto& [plane, ports] : by_plane) effort.exchanged_traffic.push_back(std::move(ports));
}

void add_equipment(const RunPlan& plan, const ClusterFacts& facts, Effort& effort) {
  for (const DeviceId host : plan.scope.hosts()) {
    const Profile& profile = plan.profiles.at(plan.inventory[host].profile);
    if (!profile.storage_dirs().empty()) effort.has_mounts.insert(host);
    const auto& gpus = facts[host].gpus;
    const bool is_read = gpus || gpus.error().kind == ErrorKind::not_installed;
    if (is_read || profile.gpu.count)
      effort.has_gpus[host] = !gpus.or_empty().gpus.empty() || profile.gpu.count.value_or(0) > 0;
  }
}

}  // namespace

Effort effort_of(const RunPlan& plan, const ClusterFacts& facts, const RunResult& result) {
  Effort effort{.is_applied = plan.manifest.apply};
  if (plan.manifest.offline) return effort;
  add_strengths(plan, effort);
  add_profile_values(plan, effort);
  add_lengths(plan, facts, result, effort);
  add_traffic(plan, facts, result, effort);
  add_equipment(plan, facts, effort);
  return effort;
}

}  // namespace starctl
