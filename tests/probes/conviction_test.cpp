#include "core/text.h"
#include "tests/probes/sweep_results.h"
#include "tests/support/plans.h"
#include "tests/support/report.h"
#include "tests/support/results.h"
#include "tests/support/simulated_fabric.h"

namespace starctl {
namespace {

// Two rails of eight hosts each side, with two cables from each leaf to each of two spines.
const ClosShape kBundled = {.hosts = 8, .spines = 2, .parallel = 2};

std::string cable_at(const SimulatedFabric& fabric, const std::string& target) {
  return "cable " + fabric.inventory().describe(cable_of(fabric.port(target)));
}

double confidence_of(const RunResult& result) {
  return result.verdict->culprits.empty() ? 0 : result.verdict->culprits.front().confidence;
}

TEST(Conviction, AMissingRouteNamesItsSwitchAndDestination) {
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    SimulatedFabric fabric(clos(kBundled), seed);
    const std::string lacking = std::array{"spine2", "leaf1", "leaf3"}.at(seed % 3);
    fabric.missing_routes.emplace(fabric.device(lacking), fabric.port("h11:rail0"));
    const RunResult result = fabric.diagnose();
    EXPECT_EQ(result.verdict->summary, fmt::format("The switch {} has no route to h11:rail0.", lacking)) << seed;
    EXPECT_GT(confidence_of(result), 0.9);
    EXPECT_THAT(with(result, "fabric.loss", Status::fail), IsEmpty());
    // Nothing gets into a port whose own leaf lacks the route.
    EXPECT_EQ(with(result, "fabric.coverage", Status::error).size(), lacking == "leaf3" ? 1U : 0U) << seed;
  }
}

TEST(Conviction, AFilterForOneDestinationIsFoundWithoutATable) {
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    SimulatedFabric fabric(clos(kBundled), seed);
    fabric.is_black_holed = [&](const std::vector<PortId>& arrivals) {
      return arrivals.back() == fabric.port("h11:rail0") &&
             fabric.inventory().device_at(arrivals[1]) == fabric.device("spine2");
    };
    EXPECT_EQ(fabric.diagnose().verdict->summary, "The switch spine2 drops the flows for h11:rail0.") << seed;
  }
}

// No part of the model stands for "from this leaf, by that cable".
TEST(Conviction, ACauseOutsideTheModelGetsNoConfidentCulprit) {
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    SimulatedFabric fabric(clos(kBundled), seed);
    fabric.is_black_holed = [&](const std::vector<PortId>& arrivals) {
      return arrivals.front() == peer_of(fabric.port("h2:rail0")) &&
             fabric.inventory().device_at(arrivals[1]) == fabric.device("spine1");
    };
    const RunResult result = fabric.diagnose();
    EXPECT_NE(result.verdict->kind, VerdictClass::healthy) << seed;
    EXPECT_LT(confidence_of(result), 0.9) << seed << ": " << result.verdict->summary;
  }
}

TEST(Conviction, ACableThatSwallowsOneFlowInTwentyIsFound) {
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    SimulatedFabric fabric(clos(kBundled), seed);
    const std::string target = seed % 2 == 0 ? "leaf1:p9" : "h5:rail1";
    fabric.lose_both_ways(cable_of(fabric.port(target)), {.rate = 1, .share_of_flows = 0.05});
    EXPECT_THAT(named(fabric.diagnose()), ElementsAre(cable_at(fabric, target))) << seed;
  }
}

TEST(Conviction, AFullQueueIsReportedAndBlamesNoCable) {
  for (const bool beside_a_fault : {false, true}) {
    SimulatedFabric fabric(clos(kBundled), 1);
    fabric.losses[peer_of(fabric.port("leaf1:p8"))] = {.rate = 0.14, .only_large = true, .is_congestion = true};
    if (beside_a_fault) fabric.lose_both_ways(cable_of(fabric.port("leaf4:p10")), {0.01});
    const RunResult result = fabric.diagnose();
    EXPECT_EQ(named(result), beside_a_fault ? std::vector{cable_at(fabric, "leaf4:p10")} : std::vector<std::string>());
    EXPECT_NE(result.verdict->kind, VerdictClass::healthy);
    const auto warnings = with(result, "fabric.congestion", Status::warn);
    ASSERT_EQ(warnings.size(), 1U);
    EXPECT_EQ(warnings[0].device + ":" + warnings[0].component, "leaf1:p8");
  }
}

TEST(Conviction, ABurstOfCongestionIsWaitedOut) {
  SimulatedFabric fabric(clos(kBundled), 1);
  fabric.losses[peer_of(fabric.port("leaf1:p8"))] = {.rate = 0.3, .only_in_round = 0, .is_congestion = true};
  const RunResult result = fabric.diagnose();
  EXPECT_EQ(result.verdict->kind, VerdictClass::healthy) << result.verdict->summary;
  EXPECT_EQ(with(result, "fabric.congestion", Status::warn).size(), 1U);
}

TEST(Conviction, LossOneWayFromAnUnreadSwitchMayBeItsQueue) {
  SimulatedFabric fabric(clos(), 1);
  fabric.reads_switches = false;
  fabric.losses[peer_of(fabric.port("leaf1:p4"))] = {0.05};
  const RunResult result = fabric.diagnose();
  EXPECT_THAT(named(result), ElementsAre(cable_at(fabric, "leaf1:p4")));
  EXPECT_LT(confidence_of(result), 0.9);
}

TEST(Conviction, FlowsThatMoveAreDiscardedAndNewOnesFindTheCable) {
  for (std::uint32_t seed = 0; seed < 3; ++seed) {
    SimulatedFabric fabric(clos(kBundled), seed);
    fabric.lose_both_ways(cable_of(fabric.port("leaf1:p8")), {0.02});
    fabric.rehashes = {0, seed};
    EXPECT_THAT(named(fabric.diagnose()), ElementsAre(cable_at(fabric, "leaf1:p8"))) << seed;
  }
}

TEST(Conviction, PathsThatNeverSettleConvictNothing) {
  SimulatedFabric fabric(clos({.spines = 2, .parallel = 2}), 1);
  fabric.lose_both_ways(cable_of(fabric.port("leaf1:p4")), {0.02});
  for (std::uint32_t round = 0; round < 20; ++round) fabric.rehashes.insert(round);
  const RunResult result = fabric.diagnose();
  EXPECT_EQ(result.verdict->kind, VerdictClass::undetermined);
  EXPECT_THAT(result.verdict->summary, HasSubstr("kept moving"));
}

TEST(Conviction, BesideJobsABundleIsClearedAsAWholeAndItsErrorsNameAMember) {
  const auto diagnose = [](const std::function<void(SimulatedFabric&)>& harm) {
    SimulatedFabric fabric(clos(kBundled), 1);
    fabric.carries_jobs = true;
    harm(fabric);
    return fabric.diagnose();
  };
  EXPECT_EQ(diagnose([](SimulatedFabric& /*fabric*/) {}).verdict->kind, VerdictClass::healthy);
  const auto lose = [](SimulatedFabric& fabric) { fabric.lose_both_ways(cable_of(fabric.port("leaf1:p9")), {0.03}); };
  const RunResult uncounted = diagnose(lose);
  EXPECT_NE(uncounted.verdict->kind, VerdictClass::healthy);
  EXPECT_LT(confidence_of(uncounted), 0.9) << uncounted.verdict->summary;
  const RunResult counted = diagnose([&](SimulatedFabric& fabric) {
    lose(fabric);
    fabric.counts_errors = true;
  });
  EXPECT_THAT(named(counted), ElementsAre(HasSubstr("leaf1:p9 ")));
  const RunResult idle_member =
      diagnose([](SimulatedFabric& fabric) { fabric.unrouted.insert(cable_of(fabric.port("leaf1:p9"))); });
  EXPECT_EQ(idle_member.verdict->kind, VerdictClass::undetermined);
}

TEST(Conviction, EachMemberOfAHostsBondIsCoveredAndCanBeNamed) {
  for (const bool leaves_answer : {true, false}) {
    SimulatedFabric fabric(clos(), 1);
    fabric.hosts_are_bonded = true;
    for (int leaf = 1; leaf <= 4 && !leaves_answer; ++leaf)
      fabric.silent.insert(fabric.device(fmt::format("leaf{}", leaf)));
    fabric.lose_both_ways(cable_of(fabric.port("h3:rail1")), {0.02});
    const RunResult result = fabric.diagnose();
    EXPECT_THAT(named(result), ElementsAre(cable_at(fabric, "h3:rail1"))) << result.verdict->summary;
    EXPECT_THAT(with(result, "fabric.coverage", Status::error), IsEmpty());
  }
}

TEST(Conviction, ACableThatDuplicatesIsFoundByCountersThatCountTheCopies) {
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    SimulatedFabric fabric(clos(kBundled), seed);
    fabric.duplicating.insert(fabric.port("spine1:p1"));
    if (seed % 2 == 1) fabric.silent = {fabric.device("spine1"), fabric.device("spine2")};
    EXPECT_EQ(fabric.diagnose().verdict->summary,
              fmt::format("The {} duplicates 100% of packets.", cable_at(fabric, "spine1:p1")))
        << seed;
  }
}

TEST(Conviction, DisorderThatFitsNoPartIsNotHealthy) {
  SimulatedFabric reordering(clos(kBundled), 1);
  reordering.reorders_everywhere = true;
  const RunResult reordered = reordering.diagnose();
  EXPECT_EQ(reordered.verdict->kind, VerdictClass::undetermined);
  EXPECT_THAT(reordered.verdict->summary, HasSubstr("arrived out of order"));

  SimulatedFabric copying(clos(kBundled), 1);
  for (std::size_t i = 0; i < copying.inventory().port_count(); ++i) copying.duplicating.insert(id_at<PortId>(i));
  const RunResult copied = copying.diagnose();
  EXPECT_EQ(copied.verdict->kind, VerdictClass::undetermined);
  EXPECT_THAT(copied.verdict->summary, HasSubstr("arrived twice"));
}

TEST(Conviction, OnePairOfPortsThatLosesOnlyLargePacketsIsNotHealthy) {
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    SimulatedFabric fabric(clos(kBundled), seed);
    fabric.swallows_only_large = true;
    fabric.is_black_holed = [&](const std::vector<PortId>& arrivals) {
      return arrivals.front() == peer_of(fabric.port("h2:rail0")) && arrivals.back() == fabric.port("h11:rail0");
    };
    const RunResult result = fabric.diagnose();
    EXPECT_NE(result.verdict->kind, VerdictClass::healthy) << seed;
    EXPECT_LT(confidence_of(result), 0.9) << seed << ": " << result.verdict->summary;
  }
}

TEST(Conviction, WhatALeafNeverSendsIsNotLostOnItsHostsCable) {
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    SimulatedFabric fabric(clos(kBundled), seed);
    fabric.losses[fabric.port("h11:rail0")] = {.rate = 1, .is_unsent = true};
    const RunResult result = fabric.diagnose();
    EXPECT_EQ(result.verdict->summary,
              fmt::format("The switch leaf3 drops the flows for h11:rail0, unless it is the {}.",
                          cable_at(fabric, "h11:rail0")))
        << seed;
    EXPECT_LT(confidence_of(result), 0.9) << seed;
  }
}

TEST(Conviction, LossOnEveryUplinkOfALeafIsTheLeafs) {
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    SimulatedFabric fabric(clos(kBundled), seed);
    for (const PortId port : fabric.inventory().ports_of(fabric.device("leaf3"))) {
      if (fabric.inventory().is_uplink(cable_of(port)))
        fabric.losses[port] = {.rate = seed % 2 == 0 ? 1 : 0.05, .only_large = seed % 2 == 0};
    }
    const RunResult result = fabric.diagnose();
    EXPECT_THAT(named(result), ElementsAre("switch leaf3")) << seed << ": " << result.verdict->summary;
    EXPECT_LT(confidence_of(result), 0.9) << seed;
  }
}

TEST(Conviction, WhatIsLostBetweenTwoLeavesMayBeEithersFault) {
  SimulatedFabric fabric(clos(kBundled), 1);
  fabric.is_black_holed = [&](const std::vector<PortId>& arrivals) {
    return fabric.inventory().device_at(arrivals.front()) == fabric.device("leaf1") &&
           fabric.inventory().device_at(peer_of(arrivals.back())) == fabric.device("leaf3");
  };
  const RunResult result = fabric.diagnose();
  ASSERT_EQ(result.verdict->culprits.size(), 1U) << result.verdict->summary;
  for (const char* leaf : {"switch leaf1", "switch leaf3"})
    EXPECT_TRUE(names_or_offers(result.verdict->culprits[0], leaf));
  EXPECT_LT(confidence_of(result), 0.9);
}

TEST(Conviction, ASuspectIsStillTestedWhenCountersCanNoLongerFollowNewFlows) {
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    SimulatedFabric fabric(clos(kBundled), seed);
    fabric.jobs_start_with_first_round = true;
    fabric.lose_both_ways(cable_of(fabric.port("spine1:p1")), {0.02});
    const RunResult result = fabric.diagnose();
    EXPECT_THAT(named(result), ElementsAre(cable_at(fabric, "spine1:p1"))) << seed << ": " << result.verdict->summary;
    EXPECT_GT(confidence_of(result), 0.9) << seed;
  }
}

TEST(Conviction, ACleanVerdictSaysHowFarItLooked) {
  const auto ruled_out = join(SimulatedFabric(clos(kBundled), 1).diagnose().verdict->ruled_out, " ");
  EXPECT_THAT(ruled_out, HasSubstr("960 of 960 pairs of ports"));
  EXPECT_THAT(ruled_out, HasSubstr("black-holes 5% of flows, with a probability of 95%"));
  EXPECT_THAT(ruled_out, testing::ContainsRegex("ran for [0-9.]+ s, over [0-9,]+ flows"));
}

TEST(Conviction, InALargeFabricTablesFindTheRouteThatSampledPairsMiss) {
  SimulatedFabric fabric(clos({.units = 9, .hosts = 32, .rails = 1, .spines = 8}), 1);
  fabric.missing_routes.emplace(fabric.device("spine5"), fabric.port("h200:rail0"));
  EXPECT_EQ(fabric.diagnose().verdict->summary, "The switch spine5 has no route to h200:rail0.");
  EXPECT_LT(fabric.surveyed_flows(), 288U * 150);
}

}  // namespace

}  // namespace starctl
