#include "checks/link/grading.h"
#include "devices/switches/fabric_survey.h"
#include "diagnose/flapped.h"
#include "playbooks/judge/still_counters.h"
#include "playbooks/stages/links/stage.h"

namespace starctl {

namespace {

std::vector<LinkRow> link_rows(const Inventory& inventory, const FabricView& view) {
  std::vector<LinkRow> rows;
  for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
    const auto end_at = [&](PortId port) {
      LinkEnd end{{inventory.owner(port).name, inventory[port].name}};
      if (view.at(port) != nullptr) end.port = *view.at(port);
      if (!end.port || view.at(peer_of(port)) == nullptr || view.cabling.states[i] == CableState::wrong) return end;
      const auto loss = optical_loss(*view.at(peer_of(port)), *end.port);
      if (loss && loss->least == loss->most) end.loss = loss->least;
      return end;
    };
    const auto [a, b] = ends_of(id_at<CableId>(i));
    if (view.cabling.states[i] != CableState::left_out) rows.push_back({{end_at(a), end_at(b)}});
  }
  return rows;
}

std::vector<BitErrorRate> rates_in_service(const Inventory& inventory, const FabricView& view,
                                           const LinkLimits& limits) {
  std::vector<BitErrorRate> rates;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto id = id_at<PortId>(i);
    const LinkPort* port = view.at(id);
    if (port == nullptr || view.cabling.states[index_of(cable_of(id))] == CableState::left_out ||
        fec_counter_trouble(*port))
      continue;
    const auto sampled = sampled_raw_ber(*port);
    if (const auto raw = sampled ? sampled : port->raw_ber)
      rates.push_back({id, BerBasis::before_fec, *raw, limits.max_raw_ber});
    if (port->effective_ber) rates.push_back({id, BerBasis::after_fec, *port->effective_ber, limits.max_ber});
  }
  return rates;
}

void add_tested_rates(const std::vector<GradedCable>& grades, std::vector<BitErrorRate>& rates) {
  for (const GradedCable& cable : grades) {
    for (std::size_t side = 0; side < cable.ends.size(); ++side) {
      const auto& lanes = cable.ends.at(side).lanes;
      if (!lanes || lanes->empty()) continue;
      BitErrorRate worst{ends_of(cable.cable).at(side), BerBasis::tested, {}, lanes->front().limit};
      for (const GradedLane& lane : *lanes) worst.rate = std::max(worst.rate, lane.locked ? lane.bound : Ber{1});
      if (worst.rate > Ber{}) rates.push_back(worst);
    }
  }
}

}  // namespace

LinksView LinksStage::assess(Assessment& run) const {
  const Inventory& inventory = run.cluster.inventory;
  const ClusterFacts& facts = run.cluster.facts;
  LinkResults& result = run.result.links;
  FabricView& fabric = assess_cabling(run, ReadKind::health);
  mark_still_counters(run.plan, facts, fabric);
  if (!facts.job.empty()) run.diagnosis.flapped = flapped_cables(inventory, fabric);
  if (run.plan.manifest.purpose.lists_links) result.rows = link_rows(inventory, fabric);
  result.bit_errors = rates_in_service(inventory, fabric, pass_marks);
  if (!facts.prbs.plans.empty()) {
    FabricView during_test = view_fabric(inventory, run.plan.scope, facts, ReadKind::fec);
    mark_still_counters(run.plan, facts, during_test);
    result.grades = grade_cables(inventory, facts.prbs, during_test, pass_marks);
    result.is_dry_run = !run.plan.manifest.apply;
    add_tested_rates(result.grades, result.bit_errors);
  }
  return {run.cluster, fabric, pass_marks, result.grades};
}

Strength LinksStage::strength(std::string_view check, const Inventory& /*inventory*/) const {
  Strength strength;
  const auto limit_rate = [&](const char* name, Ber rate) { strength.at_most(name, rate.value, to_string(rate)); };
  if (equals_any(check, {"link.errors", "link.discards", "link.flaps", "link.ber", "pfc.storm", "pfc.deadlock"}))
    strength.lasts("time of counting errors", sample);
  if (check == "link.ber" || check == kBitErrorCheck) {
    limit_rate("limit on bit errors before FEC", pass_marks.max_raw_ber);
    limit_rate("limit on bit errors after FEC", pass_marks.max_ber);
  }
  if (check == kBitErrorCheck) {  // these two decide its length
    limit_rate("target bit error rate", pass_marks.test_ber);
    strength.at_least("confidence", pass_marks.confidence.value, to_string(pass_marks.confidence));
  }
  if (check == "link.loss")
    strength.at_most("limit on optical loss", pass_marks.max_optical_loss.value,
                     to_string(pass_marks.max_optical_loss));
  if (check == "link.optics")
    strength.at_most("limit on module temperature", pass_marks.max_module_temperature.degrees,
                     to_string(pass_marks.max_module_temperature));
  return strength;
}

}  // namespace starctl
