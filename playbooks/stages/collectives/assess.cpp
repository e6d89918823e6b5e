#include "playbooks/stages/collectives/stage.h"

namespace starctl {

namespace {

void add_collective_rows(const Inventory& inventory, const CollectiveRun& run, Measurements& all) {
  const auto figures = run.figures();
  for (std::size_t i = 0; i < figures.size(); ++i) {
    CollectiveRow& row = all.collectives.emplace_back(
        CollectiveRow{run.carrier, {}, run.ranks(), run.members.front().rails.size(), figures[i]});
    row.first_rails = run.members.front().rails;
    for (const Member& member : run.members) {
      row.hosts.push_back(inventory[member.host].name);
      row.waits.push_back(member.report->timings[i].waits);
    }
  }
  for (const Member& member : run.members) {
    if (!member.report) continue;
    all.reroutes.insert(all.reroutes.end(), member.report->reroutes.begin(), member.report->reroutes.end());
    for (const DelayCell& cell : member.report->cells)
      all.delays.push_back({name_port(inventory, run.members[cell.from].rails[cell.rail]),
                            name_port(inventory, member.rails[cell.rail]), cell});
  }
}

}  // namespace

void CollectivesStage::validate(const YamlSection& entry) const {
  for (const auto& variable : nccl_environment) {
    if (!contains(variable, "=") || variable.front() == '=')
      entry.complain("nccl_environment", fmt::format("nccl_environment: '{}' is not NAME=VALUE", variable));
  }
}

CollectivesView CollectivesStage::assess(Assessment& run) const {
  for (const CollectiveRun& each : run.cluster.facts.load.collectives)
    add_collective_rows(run.cluster.inventory, each, run.result.measurements);
  return {{run.cluster}, *this};
}

Strength CollectivesStage::strength(std::string_view check, const Inventory& inventory) const {
  const bool is_of_nccl = check.starts_with("nccl.");
  if (!has(is_of_nccl ? Engine::nccl : Engine::builtin)) return {};
  Strength strength = size_strength(sizes, is_of_nccl ? kDefaultNcclBytes : kDefaultBytes);
  strength.lasts(is_of_nccl ? "test with NCCL" : "test with the built-in collectives", duration);
  for (const Collective collective : collectives) strength.includes(std::string(name_of(collective)));
  for (const Algorithm algorithm : algorithms) {
    if (algorithm != Algorithm::automatic) strength.includes(fmt::format("{} algorithm", name_of(algorithm)));
  }
  if (check == "collective.delays" && matrix) strength.includes("delay matrix");
  if (!is_of_nccl) strength += traffic_strength(carrier, inventory);
  return strength;
}

}  // namespace starctl
