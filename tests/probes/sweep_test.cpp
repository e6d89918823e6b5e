#include "core/text.h"
#include "tests/probes/sweep_results.h"
#include "tests/support/plans.h"
#include "tests/support/report.h"
#include "tests/support/results.h"
#include "tests/support/simulated_fabric.h"

namespace starctl {
namespace {

const std::vector<ClosShape> kShapes = {{},
                                        {.spines = 2, .parallel = 2},
                                        {.units = 1, .hosts = 3},
                                        {.pods = 2, .hosts = 2, .spines = 2, .cores = 2},
                                        {.units = 3, .hosts = 2, .rails = 1, .spines = 6}};

TEST(Sweep, CoversEveryCableOfAHealthyFabricAndAccusesNone) {
  for (std::uint32_t seed = 0; seed < 15; ++seed) {
    SimulatedFabric fabric(clos(kShapes[seed % kShapes.size()]), seed);
    fabric.background = seed % 3 == 0 ? 0 : 2e-5;
    const RunResult result = fabric.diagnose();
    ASSERT_EQ(result.verdict->kind, VerdictClass::healthy) << "seed " << seed << ": " << result.verdict->summary;
    ASSERT_EQ(with(result, "fabric.loss", Status::pass).size(), fabric.inventory().cables().size());
  }
}

TEST(Sweep, NamesAnyOneBadCable) {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    SimulatedFabric fabric(clos(kShapes[seed % kShapes.size()]), seed);
    const auto port = id_at<PortId>(random() % fabric.inventory().port_count());
    const SimulatedFabric::Loss loss{std::array{0.01, 0.03, 0.4, 1.0}.at(random() % 4), random() % 4 == 0};
    fabric.losses[port] = loss;
    if (random() % 2 == 0) fabric.losses[peer_of(port)] = loss;
    const RunResult result = fabric.diagnose();
    const std::string truth = "cable " + fabric.inventory().describe(cable_of(port));
    SCOPED_TRACE(
        fmt::format("seed {}, {} at {}: {}", seed, truth, to_string(Ratio{loss.rate}), result.verdict->summary));
    ASSERT_EQ(result.verdict->culprits.size(), 1U);
    const Culprit& culprit = result.verdict->culprits.front();
    // Between only two leaves, a spine's two cables always go together.
    EXPECT_TRUE(culprit.confidence > 0.9 ? describe(culprit) == truth : names_or_offers(culprit, truth));
    EXPECT_TRUE(culprit.confidence > 0.9 || seed % kShapes.size() == 2);
  }
}

TEST(Sweep, NamesSeveralBadCablesAtOnce) {
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    SimulatedFabric fabric(clos({.units = 3}), seed);
    std::vector<std::string> truth;
    for (const auto& [target, rate] :
         {std::pair("h2:rail1", 0.02), {"leaf1:p4", 0.01}, {"leaf5:p6", 0.2}, {"leaf6:p6", 1.0}}) {
      fabric.lose_both_ways(cable_of(fabric.port(target)), {rate});
      truth.push_back("cable " + fabric.inventory().describe(cable_of(fabric.port(target))));
    }
    EXPECT_EQ(named(fabric.diagnose()), truth) << "seed " << seed;
  }
}

TEST(Sweep, TellsASwitchFromTwoOfItsCables) {
  SimulatedFabric whole(clos({.units = 3}), 1);
  whole.lose_on_arrival_at(*whole.inventory().find_device("spine2"), {0.01});
  EXPECT_THAT(named(whole.diagnose()), ElementsAre("switch spine2"));

  SimulatedFabric two(clos({.units = 3}), 1);
  for (const char* target : {"spine2:p0", "spine2:p3"}) two.lose_both_ways(cable_of(two.port(target)), {0.01});
  EXPECT_THAT(named(two.diagnose()), ElementsAre("cable leaf1:p5 <-> spine2:p0", "cable leaf4:p5 <-> spine2:p3"));
}

// The first round sends so few flows across a spine that all the lost ones often share a cable.
TEST(Sweep, TellsASwitchThatSwallowsSomeFlowsFromOneOfItsCables) {
  constexpr SimulatedFabric::Loss kHole{.rate = 1, .share_of_flows = 0.25};
  for (std::uint32_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    SimulatedFabric whole(clos({.hosts = 8}), seed);
    for (const PortId port : whole.inventory().ports_of(*whole.inventory().find_device("spine2")))
      whole.losses[peer_of(port)] = kHole;
    EXPECT_THAT(named(whole.diagnose()), ElementsAre("switch spine2"));

    SimulatedFabric one(clos({.hosts = 8}), seed);
    one.lose_both_ways(cable_of(one.port("spine2:p0")), kHole);
    EXPECT_THAT(named(one.diagnose()), ElementsAre("cable leaf1:p9 <-> spine2:p0"));
  }
}

TEST(Sweep, AHostsCableHasItsNicAsAnAlternativeAndSaysWhichWay) {
  SimulatedFabric fabric(clos(), 1);
  fabric.losses[fabric.port("h3:rail1")] = {0.05, true};
  const Verdict verdict = *fabric.diagnose().verdict;
  EXPECT_THAT(verdict.summary, HasSubstr("of full-size packets towards h3"));
  EXPECT_EQ(describe(verdict.culprits.at(0).alternatives.at(0)), "NIC h3 rail1");
}

TEST(Sweep, SeparateRailsAreNoFaultButLeaveAnAlternative) {
  SimulatedFabric healthy(clos(), 1);
  healthy.rails_are_separate = true;
  const RunResult result = healthy.diagnose();
  EXPECT_EQ(result.verdict->kind, VerdictClass::healthy) << result.verdict->summary;
  EXPECT_EQ(with(result, "fabric.rails", Status::warn).size(), 8U);

  SimulatedFabric broken(clos(), 1);
  broken.rails_are_separate = true;
  broken.lose_both_ways(cable_of(broken.port("leaf1:p4")), {0.02});
  const Culprit culprit = broken.diagnose().verdict->culprits.at(0);
  EXPECT_TRUE(names_or_offers(culprit, "cable leaf1:p4 <-> spine1:p0") &&
              names_or_offers(culprit, "cable leaf3:p4 <-> spine1:p2"));
  EXPECT_LT(culprit.confidence, 0.6);
}

TEST(Sweep, ACableThatRoutingAvoidsIsReportedNotAssumedGood) {
  SimulatedFabric fabric(clos(), 1);
  fabric.unrouted.insert(cable_of(fabric.port("leaf2:p5")));
  const RunResult result = fabric.diagnose();
  EXPECT_EQ(result.verdict->kind, VerdictClass::undetermined);
  const auto uncovered = with(result, "fabric.coverage", Status::error);
  ASSERT_EQ(uncovered.size(), 1U);
  EXPECT_EQ(uncovered[0].device + ":" + uncovered[0].component, "leaf2:p5");
}

TEST(Sweep, WithoutPathsNoUplinkIsCleared) {
  SimulatedFabric mute(clos(), 1);
  for (std::size_t i = 0; i < mute.inventory().devices().size(); ++i) mute.silent.insert(id_at<DeviceId>(i));
  SimulatedFabric adaptive(clos({.routing = Routing::adaptive}), 1);
  for (SimulatedFabric* fabric : {&mute, &adaptive}) {
    fabric->reads_switches = false;
    const RunResult result = fabric->diagnose();
    EXPECT_EQ(result.verdict->kind, VerdictClass::undetermined);
    EXPECT_EQ(with(result, "fabric.coverage", Status::error).size(), 16U);
    EXPECT_EQ(with(result, "fabric.coverage", Status::pass).size(), 16U);
  }
}

TEST(Sweep, ABusyHostIsNotABadCable) {
  SimulatedFabric fabric(clos(), 1);
  fabric.busy.insert(*fabric.inventory().find_device("h2"));
  const RunResult result = fabric.diagnose();
  EXPECT_EQ(result.verdict->kind, VerdictClass::undetermined);
  EXPECT_THAT(result.verdict->summary,
              HasSubstr("2 cables of h2: not covered in one direction: the host was too busy"));
}

TEST(Sweep, LossThatDoesNotRepeatConvictsNothingAndClearsNothing) {
  SimulatedFabric fabric(clos(), 1);
  fabric.lose_both_ways(cable_of(fabric.port("leaf1:p4")), {0.1, false, 0});
  fabric.background = 3e-5;
  const RunResult result = fabric.diagnose();
  EXPECT_EQ(result.verdict->kind, VerdictClass::undetermined) << result.verdict->summary;
}

TEST(Sweep, LossEverywhereFailsWithoutACulprit) {
  SimulatedFabric fabric(clos(), 1);
  fabric.background = 0.003;
  const RunResult result = fabric.diagnose();
  EXPECT_THAT(named(result), IsEmpty());
  EXPECT_EQ(result.verdict->kind, VerdictClass::undetermined);
  EXPECT_EQ(with(result, "fabric.background", Status::fail).size(), 8U);
}

TEST(Sweep, AMissingRouteConvictsNoCable) {
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    SimulatedFabric fabric(clos(), seed);
    const Inventory& plan = fabric.inventory();
    fabric.is_black_holed = [&](const std::vector<PortId>& arrivals) {
      const std::string destination =
          seed % 2 == 0 ? plan.owner(arrivals.back()).name : plan.owner(peer_of(arrivals.back())).name;
      return plan.owner(arrivals.front()).name == "leaf1" && (destination == "h5" || destination == "leaf3");
    };
    const RunResult result = fabric.diagnose();
    EXPECT_THAT(named(result), testing::Each("switch leaf1")) << "seed " << seed << ": " << result.verdict->summary;
  }
}

TEST(Sweep, LossOnEveryPortOfAHostIsTheHosts) {
  SimulatedFabric fabric(clos(), 1);
  fabric.lose_on_arrival_at(*fabric.inventory().find_device("h3"), {0.02});
  const RunResult result = fabric.diagnose();
  EXPECT_THAT(named(result), ElementsAre("host h3"));
  EXPECT_EQ(result.verdict->culprits.at(0).alternatives.size(), 2U);
}

TEST(Sweep, InATinyFabricAFaultIsNotTakenForBackground) {
  for (const ClosShape& shape :
       {ClosShape{.units = 1, .hosts = 2, .rails = 1, .spines = 0}, ClosShape{.hosts = 2, .rails = 1, .spines = 1}}) {
    SimulatedFabric fabric(clos(shape), 1);
    const auto cable = id_at<CableId>(fabric.inventory().cables().size() - 1);
    fabric.lose_both_ways(cable, {0.01});
    const Verdict verdict = *fabric.diagnose().verdict;
    ASSERT_EQ(verdict.culprits.size(), 1U) << verdict.summary;
    EXPECT_TRUE(names_or_offers(verdict.culprits[0], "cable " + fabric.inventory().describe(cable)));
  }
}

TEST(Sweep, WorkForAPortDoesNotGrowWithTheFabric) {
  SimulatedFabric fabric(clos({.pods = 2, .hosts = 8, .rails = 4, .spines = 8, .cores = 8}), 1);
  ASSERT_EQ(fabric.diagnose().verdict->kind, VerdictClass::healthy);
  EXPECT_LE(fabric.most_packets_from_a_port(), 8U * SweepSettings().packets);
}

TEST(Sweep, TwoHostsAreEnoughToCoverTheUplinksBetweenTheirRails) {
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    const RunResult result = SimulatedFabric(clos({.hosts = 1}), seed).diagnose();
    EXPECT_EQ(result.verdict->kind, VerdictClass::healthy) << seed << ": " << result.verdict->summary;
  }
}

TEST(Sweep, UnderAdaptiveRoutingCountersClearTheUplinksOrNameOne) {
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    SimulatedFabric fabric(clos({.routing = Routing::adaptive}), seed);
    fabric.counts_errors = true;
    const CableId uplink = cable_of(
        fabric.inventory().ports_of(*fabric.inventory().find_device(fmt::format("spine{}", 1 + seed % 4)))[seed / 2]);
    if (seed > 0) fabric.lose_both_ways(uplink, {0.02});
    const RunResult result = fabric.diagnose();
    EXPECT_EQ(named(result),
              seed > 0 ? std::vector{"cable " + fabric.inventory().describe(uplink)} : std::vector<std::string>())
        << seed;
    EXPECT_EQ(result.verdict->kind, seed > 0 ? VerdictClass::network : VerdictClass::healthy)
        << result.verdict->summary;
  }
}

TEST(Sweep, ADelayIsTimedAgainOnNewFlowsAndNamedOnlyIfItStays) {
  for (const bool stays : {true, false}) {
    SimulatedFabric fabric(clos({.units = 3, .hosts = 8}), 1);
    const CableId cable = cable_of(fabric.port("leaf1:p9"));
    for (const PortId end : ends_of(cable)) fabric.delays[end] = Millis(20);
    fabric.delays_end_at_first_round = !stays;
    const RunResult result = fabric.diagnose();
    EXPECT_EQ(named(result),
              stays ? std::vector{"cable " + fabric.inventory().describe(cable)} : std::vector<std::string>())
        << result.verdict->summary;
  }
}

}  // namespace
}  // namespace starctl
