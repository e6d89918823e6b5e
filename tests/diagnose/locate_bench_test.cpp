#include "tests/bench/locate/likelihood.h"
#include "tests/bench/locate/score.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// A baseline that failed at plain loss would flatter starctl.
TEST(LocateBench, TheLikelihoodSearchFindsPlainLossAndSparesAHealthyFabric) {
  for (const FaultKind kind :
       {FaultKind::healthy, FaultKind::loss, FaultKind::one_way, FaultKind::whole_switch, FaultKind::several_links}) {
    const Arena& arena = arena_for(kind, 1, true);
    Scenario scenario(arena.inventory, arena.topology, kind, 1);
    const auto steps = search_likelihood(arena.inventory, scenario.records(24), 5);
    EXPECT_THAT(parts_named(steps, 30), testing::UnorderedElementsAreArray(scenario.truth)) << name_of(kind);
  }
}

TEST(LocateBench, ARightAlternativeEarnsTheFirstNamedCulpritNothing) {
  const Inventory& inventory = arena_for(FaultKind::loss, 0, true).inventory;
  const auto culprit_at = [&](CableId cable) {
    Culprit culprit{};
    culprit.kind = CulpritKind::link;
    culprit.device = inventory.owner(ends_of(cable)[0]).name;
    culprit.port = inventory[ends_of(cable)[0]].name;
    culprit.confidence = 0.5;
    return culprit;
  };
  Verdict verdict{};
  verdict.culprits = {culprit_at(CableId{0})};
  verdict.culprits[0].alternatives = {culprit_at(CableId{1})};
  EXPECT_EQ(score_first_named(inventory, verdict, {CableId{0}}).precision(), 1);
  EXPECT_EQ(score_first_named(inventory, verdict, {CableId{1}}).precision(), 0);
  EXPECT_EQ(score_verdict(inventory, verdict, {CableId{1}}).precision(), 1);
}

}  // namespace
}  // namespace starctl
