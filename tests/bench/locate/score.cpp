#include "tests/bench/locate/score.h"

#include <algorithm>
#include <set>

#include "diagnose/recorded.h"

namespace starctl {

Score& Score::operator+=(const Score& other) {
  for (const auto member : {&Score::runs, &Score::runs_naming, &Score::faults, &Score::found, &Score::named,
                            &Score::right, &Score::right_as_alternative})
    this->*member += other.*member;
  return *this;
}

Verdict verdict_on_records(const Inventory& inventory, std::string_view csv) {
  std::vector<Finding> findings;
  const auto cluster = assess_recorded_probes(inventory, *Scope::of(inventory, {}), "records.csv", csv, findings);
  if (!cluster) throw std::invalid_argument(cluster.error().message);
  return reach_verdict(inventory, *cluster, findings, "");
}

Score score_first_named(const Inventory& inventory, const Verdict& verdict, const std::vector<Part>& truth) {
  const auto right = static_cast<std::size_t>(std::count_if(truth.begin(), truth.end(), [&](const Part& part) {
    return std::any_of(verdict.culprits.begin(), verdict.culprits.end(),
                       [&](const Culprit& culprit) { return is_part(inventory, culprit, part); });
  }));
  return {1, verdict.culprits.empty() ? 0U : 1U, truth.size(), right, verdict.culprits.size(), right};
}

Score score_parts(const std::vector<Part>& named, const std::vector<Part>& truth) {
  const auto right = static_cast<std::size_t>(std::count_if(truth.begin(), truth.end(), [&](const Part& part) {
    return std::find(named.begin(), named.end(), part) != named.end();
  }));
  return {1, named.empty() ? 0U : 1U, truth.size(), right, named.size(), right};
}

Score score_verdict(const Inventory& inventory, const Verdict& verdict, const std::vector<Part>& truth) {
  Score score{1, verdict.culprits.empty() ? 0U : 1U, truth.size(), 0, verdict.culprits.size()};
  std::set<Part> found;
  for (const Culprit& culprit : verdict.culprits) {
    const auto is_named = [&](const Part& part) { return is_part(inventory, culprit, part); };
    const auto is_offered = [&](const Part& part) {
      return culprit.confidence <= 0.5 &&
             std::any_of(culprit.alternatives.begin(), culprit.alternatives.end(),
                         [&](const Culprit& other) { return is_part(inventory, other, part); });
    };
    const auto named = std::find_if(truth.begin(), truth.end(), is_named);
    const auto hit = named != truth.end() ? named : std::find_if(truth.begin(), truth.end(), is_offered);
    if (hit == truth.end() || !found.insert(*hit).second) continue;
    ++score.right;
    score.right_as_alternative += named == truth.end() ? 1 : 0;
  }
  score.found = found.size();
  return score;
}

Score score_votes(const Inventory& inventory, const std::vector<CableId>& named, const std::vector<Part>& truth) {
  Score score{1, named.empty() ? 0U : 1U, truth.size(), 0, named.size()};
  std::set<Part> found;
  for (const CableId cable : named) {
    const auto [a, b] = ends_of(cable);
    const std::array<Part, 3> parts = {cable, inventory.device_at(a), inventory.device_at(b)};
    const auto hit = std::find_first_of(truth.begin(), truth.end(), parts.begin(), parts.end());
    if (hit != truth.end()) found.insert(*hit);
    score.right += hit != truth.end() ? 1 : 0;
  }
  score.found = found.size();
  return score;
}

}  // namespace starctl
