#include "inventory/scope.h"

#include "core/host_set.h"
#include "inventory/topology.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

std::string switches_for(const Inventory& inventory, const Selection& selection) {
  const Scope scope = must(Scope::of(inventory, selection));
  std::vector<std::string> names;
  for (const DeviceId id : scope.switches()) names.push_back(inventory[id].name);
  return fold_host_set(names);
}

TEST(Scope, HoldsOnlyTheSwitchesBetweenTheChosenHosts) {
  const Inventory inventory = clos({.pods = 2, .rails = 1, .spines = 2, .cores = 1});
  EXPECT_EQ(switches_for(inventory, {"h[1-2]"}), "leaf1");
  EXPECT_EQ(switches_for(inventory, {"h[1,5]"}), "leaf[1-2],spine[1-2]");
  EXPECT_EQ(switches_for(inventory, {"h[1,9]"}), "core[1-2],leaf[1,3],spine[1-4]");
}

TEST(Scope, RefusesWhatTheInventoryLacks) {
  const Inventory inventory = clos();
  EXPECT_THAT(error_of(Scope::of(inventory, {"h[7-10]"})), HasSubstr("the inventory has no h[9-10]"));
  EXPECT_THAT(error_of(Scope::of(inventory, {"leaf1"})), HasSubstr("leaf1 is a switch"));
  EXPECT_THAT(error_of(Scope::of(inventory, {.racks = "r1"})), HasSubstr("no device is in rack 'r1'"));
  EXPECT_THAT(error_of(Scope::of(inventory, {.plane = "compte"})), HasSubstr("did you mean 'compute'?"));
}

TEST(Scope, RacksNarrowTheHosts) {
  const Inventory inventory =
      must(load_text("version: 1\nhosts:\n  - {names: 'a[1-2]', rack: r1}\n  - {names: 'b[1-2]', rack: r2}\n"));
  EXPECT_THAT(must(Scope::of(inventory, {"a2,b1", "r2"})).hosts(), ElementsAre(DeviceId{2}));
}

TEST(Topology, CountsSwitchesAndNeverRoutesThroughAHost) {
  const Inventory joined = clos();
  const auto port = [](const Inventory& inventory, const char* target) {
    return must(find_target_port(inventory, target));
  };
  EXPECT_EQ(Topology(joined, {}).switches_between(port(joined, "h1:rail0"), port(joined, "h2:rail0")), 1);
  EXPECT_EQ(Topology(joined, {}).switches_between(port(joined, "h1:rail0"), port(joined, "h2:rail1")), 3);
  const Inventory apart = clos({.spines = 0});
  EXPECT_EQ(Topology(apart, {}).switches_between(port(apart, "h1:rail0"), port(apart, "h2:rail1")), std::nullopt);
}

}  // namespace
}  // namespace starctl
