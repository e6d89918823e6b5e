#include <random>

#include "core/text.h"
#include "devices/infiniband/subnet_survey.h"
#include "inventory/cable_sheet.h"
#include "inventory/spelling.h"
#include "inventory/writer.h"
#include "tests/support/designs.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

SeenPortId seen_as(const Inventory& plan, std::string_view target) {
  return id_at<SeenPortId>(index_of(must(find_target_port(plan, target))));
}

void exchange_ends(Survey& survey, SeenPortId a, SeenPortId b) {
  const auto far_of_a = survey[a].peer.value_or(a);
  const auto far_of_b = survey[b].peer.value_or(b);
  survey.link(a, far_of_b);
  survey.link(b, far_of_a);
}

void pull(Survey& survey, SeenPortId port) {
  for (const SeenPortId end : {survey[port].peer.value_or(port), port}) {
    survey[end].peer.reset();
    survey[end].up = false;
  }
}

// Every switch has the factory's name.
Survey nameless(const Inventory& plan) {
  Survey survey = survey_of(plan);
  for (std::size_t i = 0; i < survey.nodes.size(); ++i) {
    if (survey.nodes[i].is_switch != true) continue;
    survey.nodes[i].name.clear();
    survey.nodes[i].guids = {Guid{100 + i}};
  }
  return survey;
}

TEST(Spelling, OnePortHasOneKey) {
  for (const auto& [a, b] : {std::pair("Eth1/1", "Ethernet1/1"),
                             {"et1/1", "ETHERNET 1/1"},
                             {"Port 21", "21"},
                             {"port_07", "7"},
                             {"IB1/21", "1/21"},
                             {"Blade 16_Port 2/20", "L16/U2/P20"},
                             {"Hu1/0/1", "HundredGigE1/0/1"},
                             {"NIC 3", "nic3"}})
    EXPECT_EQ(port_key(a), port_key(b)) << a;
  for (const auto& [a, b] :
       {std::pair("eth0", "Ethernet0"), {"swp1", "swp10"}, {"ib0", "0"}, {"Ethernet1/1", "Ethernet11"}})
    EXPECT_NE(port_key(a), port_key(b)) << a;
}

TEST(Spelling, AnAliasThatIsAnotherPortsNameIsReadLikeTheRestOfTheSheet) {
  const std::vector<std::string> aliases = {"Ethernet1", "Ethernet2", "Ethernet3"};
  const std::vector<PortSpellings> ports = {
      {"Ethernet0", {aliases.data(), 1}}, {"Ethernet1", {&aliases[1], 1}}, {"Ethernet2", {&aliases[2], 1}}};
  EXPECT_THAT(match_ports({"Ethernet1", "Ethernet3"}, ports), ElementsAre(0U, 2U));
  EXPECT_THAT(match_ports({"Ethernet1", "eth0"}, ports), ElementsAre(1U, 0U));
  EXPECT_THAT(match_ports({"Ethernet1"}, ports, FirstBy::alias), ElementsAre(0U));
  const std::vector<PortSpellings> sonic = {{"eth0"}, {"Ethernet0"}, {"Ethernet4"}};
  EXPECT_THAT(match_ports({"Eth0", "Eth4", "eth0"}, sonic), ElementsAre(1U, 2U, 0U));
  EXPECT_THAT(match_ports({"Eth0", "Ethernet4"}, sonic), ElementsAre(0U, 2U));
}

TEST(Spelling, NamesMatchAcrossCaseAndDomainButNeverByGuess) {
  NameIndex names;
  const std::vector<std::string> known = {"gpu01", "leaf1.a.example", "leaf1.b.example", "198.18.0.1", "sw.1"};
  for (std::size_t i = 0; i < known.size(); ++i) names.add(known[i], i);
  EXPECT_EQ(names.find("GPU01.Cluster.Example."), 0U);
  EXPECT_EQ(names.find("leaf1.b"), 2U);
  for (const char* unknown : {"leaf1", "leaf1.c.example", "198", "sw", "gpu1"})
    EXPECT_EQ(names.find(unknown), std::nullopt) << unknown;
}

TEST(CablingDiff, ASwapIsTwoCablesAndOneStep) {
  const Inventory plan =
      must(imported("host,nic,switch,switch port\nh1,mlx5_0,leaf3,Port 17\nh2,mlx5_0,leaf3,Port 18\n"));
  Survey survey = survey_of(plan);
  exchange_ends(survey, seen_as(plan, "leaf3:Port%2017"), seen_as(plan, "leaf3:Port%2018"));
  const CablingDiff diff = compared_with(plan, survey);
  EXPECT_THAT(differences_in(diff), ElementsAre("miswired h1:mlx5_0 leaf3:Port 17>leaf3:Port 18",
                                                "miswired h2:mlx5_0 leaf3:Port 18>leaf3:Port 17"));
  const auto steps = work_order(diff.differences);
  ASSERT_EQ(steps.size(), 1U);
  EXPECT_EQ(steps[0].action, "These two are swapped at leaf3: exchange ports 17 and 18.");
  EXPECT_EQ(steps[0].cost, Cost::tidiness);
}

TEST(CablingDiff, CrossedRailsAndAddressedPortsCostPerformanceAndTheOrderGoesByRack) {
  const Inventory plan = generated("clos", {{"servers", "12"}, {"rails", "2"}, {"os", "linux"}});
  Survey survey = survey_of(plan);
  exchange_ends(survey, seen_as(plan, "gpu10:rail0"), seen_as(plan, "gpu10:rail1"));
  exchange_ends(survey, seen_as(plan, "leaf2:swp3"), seen_as(plan, "leaf2:swp4"));
  pull(survey, seen_as(plan, "gpu05:rail0"));
  std::vector<std::string> lines;
  for (const WorkStep& step : work_order(compared_with(plan, survey).differences))
    lines.push_back(
        fmt::format("{} {} {} {}", step.rack, name_of(step.cost), step.labels.size(), step.action.substr(0, 62)));
  EXPECT_THAT(
      lines,
      ElementsAre("N001 performance 2 These two are swapped at leaf2: exchange ports swp3 and swp4.",
                  HasSubstr("R02 performance 1 Connect gpu05 port rail0 to leaf1 port swp5."),
                  HasSubstr("R03 performance 2 These two are swapped at gpu10: exchange ports rail0 and rail1")));
}

TEST(CablingDiff, ASheetsNicIsTiedByTheMapAndNeverByItsCable) {
  const std::string cluster =
      "version: 1\nhosts:\n  - names: h1\nPORTS\nswitches:\n  - {names: 'l[1-2]', role: leaf, os: none}\nplanes:\n  p: "
      "{transport: roce, cables: cables.csv}\n";
  const std::string sheet = "a_device,a_port,b_device,b_port\nh1,NIC1,l1,swp1\nh1,NIC2,l2,swp1\n";
  const Survey crossed =
      survey_of(must(imported("a_device,a_port,b_device,b_port\nh1,ens2,l1,swp1\nh1,ens1,l2,swp1\n")));
  const CablingDiff unmapped = compared_with(must(load_text(replace_all(cluster, "PORTS", ""), sheet)), crossed);
  EXPECT_EQ(unmapped.count(CableState::unverified), 2U);
  EXPECT_THAT(unmapped.doubts.at(0).why.remedy, HasSubstr("`ports:`"));
  EXPECT_THAT(
      differences_in(compared_with(
          must(load_text(replace_all(cluster, "PORTS", "    ports: {NIC1: ens1, NIC2: ens2}"), sheet)), crossed)),
      ElementsAre("miswired l1:swp1 h1:NIC1>h1:NIC2", "miswired l2:swp1 h1:NIC2>h1:NIC1"));
}

TEST(CablingDiff, ADeadSwitchIsOneErrorAndNoMissingCables) {
  const Inventory plan = generated("clos", {{"servers", "8"}, {"rails", "2"}});
  std::string sheet;
  const std::string whole = write_cable_sheet(plan);
  for (const auto line : split_lines(whole)) sheet += contains(line, "leaf2,") ? "" : fmt::format("{}\n", line);
  const CablingDiff diff = compared_with(plan, survey_of(must(imported(sheet))));
  EXPECT_THAT(differences_in(diff), IsEmpty());
  EXPECT_EQ(diff.count(CableState::unverified), 16U);
  ASSERT_EQ(diff.unseen.size(), 1U);
  EXPECT_EQ(plan[diff.unseen.begin()->first].name, "leaf2");
}

// Ends are exchanged any number of times, so that there are rings and chains too, and then some cables are pulled.
void spoil(Survey& survey, std::mt19937& random, unsigned most) {
  const auto any_port = [&] { return id_at<SeenPortId>(random() % survey.ports.size()); };
  for (auto swaps = random() % most; swaps > 0; --swaps) {
    const SeenPortId a = any_port();
    const SeenPortId b = any_port();
    if (a != b && survey[a].peer != b) exchange_ends(survey, a, b);
  }
  for (auto removals = random() % most; removals > 0; --removals) pull(survey, any_port());
}

TEST(CablingDiff, AnyRandomSwapsAndRemovalsAreReportedExactly) {
  const Inventory plan = generated("clos", {{"servers", "16"},
                                            {"rails", "2"},
                                            {"radix", "16"},
                                            {"tiers", "3"},
                                            {"units_per_pod", "1"},
                                            {"transport", "infiniband"}});
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Survey survey = seed % 3 == 0 ? nameless(plan) : survey_of(plan);
    spoil(survey, random, seed % 3 == 0 ? 3 : 25);

    std::multiset<CableId> broken;
    std::multiset<std::pair<std::size_t, std::size_t>> strays;
    for (std::size_t port = 0; port < plan.port_count(); ++port) {
      const std::size_t far = index_of(survey.ports[port].peer.value_or(id_at<SeenPortId>(port)));
      if (far != (port ^ 1U) && port % 2 == 0) broken.insert(id_at<CableId>(port / 2));
      if (far != (port ^ 1U) && far > port) strays.emplace(port, far);
    }
    std::multiset<CableId> reported;
    std::multiset<std::pair<std::size_t, std::size_t>> reported_strays;
    const CablingDiff diff = compared_with(plan, survey);
    for (const Difference& each : diff.differences) {
      const PortId at = each.at.planned.value_or(PortId{});
      if (each.expected) reported.insert(cable_of(at));
      if (each.expected) {
        EXPECT_EQ(each.expected->planned, peer_of(at));
      }
      if (each.observed)
        reported_strays.insert(std::minmax({index_of(at), index_of(each.observed->planned.value_or(at))}));
      EXPECT_EQ(each.kind, each.expected ? (each.observed ? DifferenceKind::miswired : DifferenceKind::missing)
                                         : DifferenceKind::unexpected);
    }
    EXPECT_EQ(reported, broken);
    EXPECT_EQ(reported_strays, strays);
    EXPECT_EQ(diff.count(CableState::as_planned), plan.cables().size() - broken.size());
  }
}

TEST(Placement, NamelessSwitchesGoByTheirNeighboursAndATieIsReported) {
  const Inventory plan = generated(
      "clos",
      {{"servers", "4"}, {"rails", "1"}, {"servers_per_leaf", "2"}, {"spines", "2"}, {"transport", "infiniband"}});
  Survey survey = nameless(plan);
  const CablingDiff sound = compared_with(plan, survey);
  EXPECT_EQ(sound.count(CableState::as_planned), 8U);
  EXPECT_EQ(write_node_names(sound.placed_by_neighbours),
            "0x0000000000000068 \"leaf1\"\n0x0000000000000069 \"leaf2\"\n0x000000000000006a "
            "\"spine1\"\n0x000000000000006b \"spine2\"\n");
  EXPECT_EQ(must(parse_node_names("map", "# note\r\n" + write_node_names(sound.placed_by_neighbours))),
            sound.placed_by_neighbours);
  EXPECT_THAT(error_of(parse_node_names("map", "\nleaf1 0x68\n")), HasSubstr("map:2: "));

  exchange_ends(survey, seen_as(plan, "leaf1:3"), seen_as(plan, "leaf1:4"));
  const CablingDiff tied = compared_with(plan, survey);
  EXPECT_THAT(differences_in(tied), IsEmpty());
  EXPECT_EQ(tied.placed_by_neighbours.size(), 2U);
  ASSERT_EQ(tied.unseen.size(), 2U);
  EXPECT_THAT(tied.unseen.begin()->second.message,
              HasSubstr("unnamed switches 0x000000000000006a and 0x000000000000006b"));
}

}  // namespace

}  // namespace starctl
