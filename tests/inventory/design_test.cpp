#include <random>
#include <set>

#include "checks/catalogue.h"
#include "core/text.h"
#include "inventory/cable_sheet.h"
#include "inventory/shape.h"
#include "inventory/writer.h"
#include "tests/support/designs.h"
#include "tests/support/inspected.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// "SWITCHES/CABLES" of each plane.
std::string sizes_of(const Inventory& inventory) {
  std::vector<std::string> sizes;
  for (std::size_t plane = 0; plane < inventory.planes().size(); ++plane) {
    std::set<DeviceId> switches;
    std::size_t cables = 0;
    for (const Cable& cable : inventory.cables()) {
      if (index_of(cable.plane) != plane) continue;
      ++cables;
      switches.insert(cable.ends[1].device);
      if (!inventory[cable.ends[0].device].is_host()) switches.insert(cable.ends[0].device);
    }
    sizes.push_back(fmt::format("{}/{}", switches.size(), cables));
  }
  return join(sizes, " ");
}

std::set<std::string> neighbours_of(const Inventory& inventory, const std::string& name) {
  std::set<std::string> names;
  for (const PortId port : inventory.ports_of(inventory.find_device(name).value_or(DeviceId{}))) {
    if (inventory.is_uplink(cable_of(port))) names.insert(inventory.owner(peer_of(port)).name);
  }
  return names;
}

Inventory zcube(int n, int k) {
  return must(generate_zcube(must(parse_design("zcube", preset_text("clos").value_or(""), {})), n, k));
}

// The plan's objections once its sheet has been edited.
std::string objections_after(const Inventory& plan, const std::vector<std::pair<std::string, std::string>>& edits) {
  std::string sheet = write_cable_sheet(plan);
  for (const auto& [from, to] : edits) {
    EXPECT_THAT(sheet, HasSubstr(from));
    sheet = replace_all(sheet, from, to);
  }
  return objections_in(lint(must(load_text(write_cluster_file(plan), sheet))));
}

TEST(Designs, PresetsHaveTheirPublishedSizes) {
  EXPECT_EQ(sizes_of(generated("rail-2k")), "48/4096 34/496 18/320");
  EXPECT_EQ(sizes_of(generated("star-4k")), "320/12288");
  EXPECT_EQ(sizes_of(generated("hpn-pod")), "360/47040");
  const Inventory superpod = generated("superpod-512");
  EXPECT_EQ(sizes_of(superpod), "320/12288 57/1252");
  // A rail group: rail 1's leaves of the second pod share four spines, each of which reaches sixteen cores.
  EXPECT_THAT(neighbours_of(superpod, "leaf034"), ElementsAre("spine037", "spine038", "spine039", "spine040"));
  EXPECT_THAT(neighbours_of(superpod, "spine038"),
              AllOf(Contains("leaf058"), Contains("core17"), Contains("core32"), testing::SizeIs(20)));
  EXPECT_EQ(shape_of(superpod, PlaneId{1}).oversubscription, 1);
}

TEST(Designs, AZcubeFollowsItsDefinition) {
  EXPECT_EQ(sizes_of(zcube(16, 2)), "32/768");
  EXPECT_EQ(sizes_of(zcube(8, 1)), "1/8");
  const Inventory cube = zcube(2, 3);
  EXPECT_EQ(sizes_of(cube), "12/40");
  // Top switch 1 of the second copy of ZCube(2,2) leads to new switches 2 and 3, and so does that of the first.
  EXPECT_THAT(neighbours_of(cube, "spine4"), ElementsAre("core3", "core4", "leaf3", "leaf4"));
  EXPECT_THAT(neighbours_of(cube, "core3"), ElementsAre("spine2", "spine4"));
  const auto gpu6 = must(find_target_port(cube, "gpu01:nic6p2"));
  EXPECT_EQ(cube.owner(peer_of(gpu6)).name, "core3");
  for (const auto& [n, k] : {std::pair(16, 2), {3, 3}, {10, 2}, {2, 4}})
    EXPECT_EQ(objections_in(lint(zcube(n, k))), "") << n << ' ' << k;
}

TEST(Designs, AnyClosThatFitsIsSoundAndReadsBackTheSame) {
  std::mt19937 random(4);
  const auto pick = [&](const std::vector<std::string>& values) { return values[random() % values.size()]; };
  int built = 0;
  for (int round = 0; round < 60; ++round) {
    const DesignOverrides flags = {{"servers", fmt::to_string(1 + random() % 24)},
                                   {"tiers", pick({"2", "3"})},
                                   {"radix", pick({"8", "16", "32"})},
                                   {"rails", pick({"1", "2", "4"})},
                                   {"oversubscription", pick({"1", "3:1"})},
                                   {"dual", pick({"true", "false"})},
                                   {"planes", pick({"1", "2"})},
                                   {"os", pick({"sonic", "cumulus", "eos"})},
                                   {"trunk_speed", pick({"400G", "800G"})}};
    const auto plan = generate_clos(must(parse_design("clos", preset_text("clos").value_or(""), flags)));
    if (!plan) continue;
    ++built;
    SCOPED_TRACE(testing::PrintToString(flags));
    EXPECT_EQ(objections_in(lint(*plan)), "");
    const PlaneShape shape = shape_of(*plan, PlaneId{});
    EXPECT_EQ(shape.parts, flags.at("dual") == "true" ? 2U : 1U);
    EXPECT_LE(shape.oversubscription, flags.at("oversubscription") == "1" ? 1 : 3);
    EXPECT_EQ(written(must(load_text(write_cluster_file(*plan), write_cable_sheet(*plan)))), written(*plan));
  }
  EXPECT_GT(built, 30);
}

TEST(Designs, OneThatCannotBeBuiltSaysWhy) {
  const auto error_for = [](const DesignOverrides& flags) {
    const auto design = parse_design("clos", preset_text("clos").value_or(""), flags);
    return design ? error_of(generate_clos(*design)) : error_of(design);
  };
  EXPECT_THAT(error_for({{"servers", "512"}}), HasSubstr("a spine has 64 ports for 128 leaves"));
  EXPECT_THAT(error_for({{"spines", "5"}}), HasSubstr("32 uplinks do not spread evenly over 5 spines"));
  EXPECT_THAT(error_for({{"oversubscription", "1:0"}}), HasSubstr("not a ratio"));
  EXPECT_THAT(error_for({{"network", "10.0.0.0/28"}}), HasSubstr("more cables than 10.0.0.0/28"));
  EXPECT_THAT(error_for({{"servers", "50000"}, {"tiers", "3"}, {"radix", "128"}}),
              HasSubstr("more than 500,000 cables"));
}

TEST(Shape, GivesPathsAndTheWorstSingleFailure) {
  const PlaneShape fat =
      shape_of(clos({.pods = 2, .units = 2, .hosts = 6, .rails = 1, .spines = 2, .cores = 2}), PlaneId{});
  EXPECT_EQ(fat.oversubscription, 3);
  EXPECT_EQ(fat.diameter, 6);
  EXPECT_EQ(fat.most_paths, 4);
  EXPECT_EQ(fat.worst_switch.value_or(FailureCost{}).host_ports, 6U);
  EXPECT_EQ(fat.worst_for_uplinks.value_or(FailureCost{}).uplinks.value, 0.5);

  const PlaneShape thin = shape_of(clos({.units = 3, .rails = 1, .spines = 1}), PlaneId{});
  EXPECT_EQ(thin.worst_switch.value_or(FailureCost{}).part, "spine1");
  EXPECT_EQ(thin.worst_switch.value_or(FailureCost{}).host_ports, 8U);
  EXPECT_EQ(thin.worst_cable.value_or(FailureCost{}).host_ports, 4U);

  const PlaneShape dual = shape_of(generated("clos", {{"servers", "4"}, {"dual", "true"}, {"spines", "2"}}), PlaneId{});
  EXPECT_EQ(dual.worst_switch.value_or(FailureCost{"", 1}).host_ports, 0U);
}

TEST(PlanChecks, FindEachFlawOfADesign) {
  const Inventory plan = generated(
      "clos",
      {{"servers", "8"}, {"rails", "2"}, {"servers_per_leaf", "4"}, {"spines", "2"}, {"planes", "2"}, {"os", "linux"}});
  EXPECT_EQ(objections_after(plan, {}), "");
  EXPECT_EQ(
      objections_after(plan, {{"gpu02,rail0", "gpu02,x"}, {"gpu02,rail1", "gpu02,rail0"}, {"gpu02,x", "gpu02,rail1"}}),
      "fail plan.rails x2");
  EXPECT_EQ(objections_after(plan, {{"gpu02,rail0,leaf1,swp2", "gpu02,rail0,compute2-leaf1,swp9"}}),
            "fail plan.planes x1, fail plan.rails x1");
  EXPECT_EQ(objections_after(plan, {{"\nleaf3,swp5,spine1,swp5", "\nleaf3,swp5,spine2,swp20"}}),
            "fail plan.uplinks x1");
  EXPECT_EQ(objections_after(plan, {{"\nleaf3,swp5,spine1,swp5,compute,", "\nleaf3,swp5,spine1,swp5,compute,200G"}}),
            "fail plan.speeds x1");
  const Inventory dual = generated("clos", {{"servers", "2"}, {"rails", "1"}, {"dual", "true"}, {"os", "linux"}});
  EXPECT_THAT(objections_after(dual, {{"gpu02,rail0p1,leaf2,swp2", "gpu02,rail0p1,leaf1,swp9"}}),
              HasSubstr("fail plan.bonds x1"));
}

}  // namespace

}  // namespace starctl
