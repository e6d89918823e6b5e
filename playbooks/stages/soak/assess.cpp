#include <re2/re2.h>

#include "devices/switches/fabric_survey.h"
#include "playbooks/stages/soak/stage.h"

namespace starctl {

namespace {

void add_soak_row(const std::string& host, const SoakFacts& soak, ResultTable& table) {
  const SoakInterval total = soak.total();
  auto& json = table.json.emplace_back(JsonRow{{"host", host},
                                               {"seconds", seconds_in(soak.lasted())},
                                               {"iterations", total.iterations},
                                               {"wrong", total.wrong}});
  if (total.iterations == 0) return;
  const Ratio communicating{seconds_in(total.communicating) / seconds_in(total.elapsed)};
  json.insert(json.end(),
              {{"iteration_us", static_cast<double>(total.elapsed.count()) / static_cast<double>(total.iterations)},
               {"jitter_us", total.deviation.count()},
               {"slowest_us", total.slowest.count()},
               {"communication_share", communicating.value}});
  table.text.push_back({host, as_time(soak.lasted()), with_separators(total.iterations),
                        as_time(total.elapsed / total.iterations), as_time(total.deviation), as_time(total.slowest),
                        to_string(communicating), fmt::to_string(total.wrong)});
}

}  // namespace

void SoakStage::validate(const YamlSection& entry) const {
  if (const RE2 pattern(step_pattern, RE2::Quiet); !pattern.ok() || pattern.NumberOfCapturingGroups() < 1)
    entry.complain("step_pattern",
                   "step_pattern: " + (pattern.ok() ? "it needs a group, for the time" : pattern.error()));
}

SoakView SoakStage::assess(Assessment& run) const {
  const Cluster& cluster = run.cluster;
  Measurements& measurements = run.result.measurements;
  ResultTable table{
      "soak", "Soak", {{"HOST", "RAN FOR", "ITERATIONS", "EACH", "JITTER", "SLOWEST", "COMMUNICATION", "WRONG"}}};
  for (const auto& [host, soak] : cluster.facts.load.soak) {
    add_soak_row(cluster.inventory[host].name, soak, table);
    for (const SoakSegment& segment : soak.segments)
      std::ranges::copy(segment.reroutes, std::back_inserter(measurements.reroutes));
  }
  measurements.tables.push_back(std::move(table));
  return {{cluster},
          *this,
          port_rises(cluster.inventory, cluster.scope, cluster.facts, ReadKind::soak_start, ReadKind::soak_end)};
}

Strength SoakStage::strength(std::string_view check, const Inventory& inventory) const {
  Strength strength = Strength().lasts("length", time);
  if (model != Model::stream) strength.includes("load on the GPUs");
  if (!command.empty()) {
    strength.includes("run of the command " + command);
  } else if (model != Model::stream) {
    strength.includes("built-in GPU burn");
  }
  if (check == "soak.gpus" || check == "soak.command") return strength;
  const Strength rdma = traffic_strength(carrier, inventory);
  if (model == Model::moe) strength.includes("all-to-all traffic");
  if (model == Model::stream) return strength += rdma;
  if (line_rate && command.empty() && rdma != Strength()) strength.includes("RDMA streams at line rate");
  strength += size_strength(sizes, kBytesForEachRail);
  return strength += rdma;
}

}  // namespace starctl
