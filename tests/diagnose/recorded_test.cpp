#include "diagnose/recorded.h"

#include "core/formats/csv.h"
#include "core/text.h"
#include "tests/bench/locate/score.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {

namespace {

const std::string kProbeHeader = "src,src_port,dst,dst_port,flow,bytes,sent,lost,rtt_us,path\n";

class RecordedKind : public testing::TestWithParam<std::size_t> {};

TEST_P(RecordedKind, IsLocatedAndNothingElseIsNamed) {
  const auto kind = id_at<FaultKind>(GetParam());
  for (std::uint32_t seed = 0; seed < 3; ++seed) {
    const Arena& arena = arena_for(kind, seed, true);
    Scenario scenario(arena.inventory, arena.topology, kind, seed);
    const Verdict verdict = verdict_on_records(arena.inventory, scenario.records(24));
    const Score score = score_verdict(arena.inventory, verdict, scenario.truth);
    EXPECT_EQ(std::pair(score.found, score.named), std::pair(score.faults, score.faults))
        << "seed " << seed << ": " << verdict.summary;
    EXPECT_TRUE(kind != FaultKind::healthy || verdict.kind == VerdictClass::healthy) << verdict.summary;
    EXPECT_TRUE(kind != FaultKind::busy_host || contains(verdict.summary, "too busy")) << verdict.summary;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, RecordedKind, testing::Range<std::size_t>(0, enum_names(FaultKind{}).size()),
                         [](const auto& each) { return std::string(name_of(id_at<FaultKind>(each.param))); });

TEST(RecordedProbes, CablesThatNoRecordCrossesAreNotCleared) {
  const Verdict verdict = verdict_on_records(clos(), kProbeHeader + "h1,rail0,h2,rail0,50000,64,1000,0,,leaf1:p0\n");
  EXPECT_EQ(verdict.kind, VerdictClass::undetermined);
  EXPECT_THAT(verdict.ruled_out, ElementsAre(testing::StartsWith("2 of 32 cables")));
}

TEST(RecordedProbes, TwoDeadFlowsToOneLeafAreNoNoise) {
  const Arena& arena = arena_for(FaultKind::healthy, 0, true);
  const Inventory& plan = arena.inventory;
  std::string records = Scenario(plan, arena.topology, FaultKind::healthy, 0).records(24);
  std::vector<PortId> ports;
  for (std::size_t i = 0; i < plan.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (plan.owner(port).is_host() && arena.topology.has(cable_of(port))) ports.push_back(port);
  }
  const auto add_dead_flow = [&](PortId from, int flow) {
    records += fmt::format("{},{},{},{},{},64,100,100,,\n", plan.owner(from).name, plan[from].name,
                           plan.owner(ports.back()).name, plan[ports.back()].name, flow);
  };
  add_dead_flow(ports[0], 1);
  EXPECT_EQ(verdict_on_records(plan, records).kind, VerdictClass::healthy);
  add_dead_flow(ports[ports.size() / 3], 2);
  EXPECT_NE(verdict_on_records(plan, records).kind, VerdictClass::healthy);
}

TEST(RecordedProbes, TheSameFlowsAgainMakeABlackHoleNoSurer) {
  std::string rows;
  for (int flow = 0; flow < 16; ++flow) {
    const char* lost = flow % 4 == 0 ? "100" : "0";
    const int host = flow / 4;
    rows += fmt::format("h{},rail0,h{},rail{},{},64,100,{},,leaf1 spine2 leaf{}\n", 1 + host, 5 + host, host % 2,
                        50000 + flow, lost, 3 + host % 2);
    rows += fmt::format("h{},rail0,h{},rail0,{},64,100,0,,leaf1 spine1 leaf3\n", 1 + host, 5 + host, 51000 + flow);
    if (flow < 4) rows += fmt::format("h1,rail1,h5,rail0,{},64,100,0,,leaf2 spine2 leaf3\n", 52000 + flow);
  }
  const Verdict twice = verdict_on_records(clos(), kProbeHeader + rows + rows);
  const Verdict four_times = verdict_on_records(clos(), kProbeHeader + rows + rows + rows + rows);
  ASSERT_EQ(twice.culprits.size(), 1U) << twice.summary;
  ASSERT_EQ(four_times.culprits.size(), 1U) << four_times.summary;
  EXPECT_NEAR(four_times.culprits[0].confidence, twice.culprits[0].confidence, 0.02);
  EXPECT_THAT(four_times.culprits[0].alternatives, testing::Not(testing::IsEmpty()));
}

TEST(RecordedProbes, APortOrAHopThatThePlanLacksIsMiswiring) {
  EXPECT_EQ(
      verdict_on_records(clos(), kProbeHeader + "h1,rail0,h5,rail0,50000,64,100,0,,leaf1 spine1:spare leaf3\n").summary,
      "The cable spine1:spare <-> leaf1 is not in the plan.");
  EXPECT_EQ(verdict_on_records(clos(), kProbeHeader + "h1,rail0,h5,rail0,50000,64,100,0,,leaf1 * * leaf3\n").kind,
            VerdictClass::undetermined);
  EXPECT_EQ(verdict_on_records(clos(), kProbeHeader + "h1,rail0,h5,rail0,50000,64,100,0,,leaf1 leaf3\n").kind,
            VerdictClass::network);
}

TEST(RecordedProbes, APortGoesByTheSheetsNameOrByItsInterface) {
  const Inventory plan =
      must(load_text("version: 1\nhosts: [{names: 'h[1-2]', ports: {NIC3: rail0}}]\nswitches: [{names: l, role: leaf, "
                     "os: none}]\nplanes: {p: {transport: roce, cables: cables.csv}}\n",
                     "a_device,a_port,b_device,b_port\nh1,NIC3,l,1\nh2,NIC3,l,2\n"));
  EXPECT_THAT(verdict_on_records(plan, kProbeHeader + "h1,rail0,h2,NIC3,50000,64,1000,0,,l:1\n").ruled_out,
              ElementsAre(testing::StartsWith("2 of 2 cables")));
}

TEST(RecordedProbes, EachMistakeHasItsLine) {
  const Inventory plan = clos();
  std::vector<Finding> findings;
  const std::string rows =
      "h1,rail0,h99,rail0,1,64,9,0,,\nh1,rail0,h2,rail7,1,64,9,0,,\nh1,rail0,h2,rail0,1,64,9,10,,\nh1,rail0,h2,rail0,1,"
      "64,many,0,soon,lef1\nTotal,,,,,,36,10,,\n";
  EXPECT_THAT(
      error_of(assess_recorded_probes(plan, must(Scope::of(plan, {})), "p.csv", kProbeHeader + rows, findings)),
      AllOf(HasSubstr("p.csv:2: the inventory has no device 'h99'"),
            HasSubstr("p.csv:3: the inventory has no port 'rail7'"), HasSubstr("p.csv:4: lost (10)"),
            HasSubstr("p.csv:5: sent: 'many'"), HasSubstr("rtt_us: 'soon'"),
            HasSubstr("p.csv:6: the row does not name the two hosts"), HasSubstr("'lef1'; did you mean 'leaf1'")));
  EXPECT_THAT(error_of(assess_recorded_probes(plan, must(Scope::of(plan, {})), "p.csv", kProbeHeader, findings)),
              HasSubstr("no row"));
}

TEST(RecordedProbes, NumbersAreReadAsSpreadsheetsWriteThem) {
  const Inventory plan = clos();
  const auto error_for = [&](const std::string& numbers) {
    std::vector<Finding> findings;
    return error_of(assess_recorded_probes(plan, must(Scope::of(plan, {})), "p.csv",
                                           kProbeHeader + "h1,rail0,h2,rail0," + numbers + ",\n", findings));
  };
  EXPECT_THAT(error_for("49731.0,\"4,096\",2.00E+02,\"1,500\",1.12e1"),
              testing::EndsWith("lost (1500) is more than sent (200)"));
  EXPECT_THAT(error_for("1,64,1.000,0,"), HasSubstr("sent: '1.000' may have decimals or a thousands separator"));
}

TEST(RecordedProbes, AFileCutIntoPartsKeepsEveryRowAndItsLine) {
  std::string csv = "n\n";
  for (int i = 2; i < 1000; ++i) csv += fmt::format("{}\n", i);
  std::array<Mistakes, 3> mistakes;
  std::array<int, 3> right{};
  std::vector<std::pair<Mistakes*, CsvRowHandler>> parts;
  for (std::size_t i = 0; i < 3; ++i)
    parts.emplace_back(&mistakes.at(i), [&right, i](int line, const auto& cells) {
      right.at(i) += cells[0] == fmt::to_string(line) ? 1 : 0;
    });
  read_csv("n.csv", csv, {{"n", true}}, parts);
  EXPECT_EQ(right[0] + right[1] + right[2], 998);
  EXPECT_THAT(right, testing::Each(testing::Gt(300)));
}

}  // namespace

}  // namespace starctl
