#include "diagnose/path.h"

#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// h1:rail0 is under leaf1 and h5:rail0 under leaf3; ports p4 to p7 of a leaf lead to spine1 and spine2, two to each.
class Paths : public testing::Test {
 protected:
  PortId port(const char* target) const { return must(find_target_port(plan_, target)); }
  Hop at(const char* target) const { return {plan_[port(target)].device, port(target)}; }
  Hop in(const char* device) const { return {plan_.find_device(device)}; }

  std::map<std::string, float> shares(const std::vector<Hop>& hops) const {
    std::map<std::string, float> all;
    const auto path = fit_path(topology_, port("h1:rail0"), port("h5:rail0"), hops);
    for (const Crossing& crossing : path.value_or(Path{}).crossings)
      all[plan_.target_of(crossing.arrival)] = crossing.share;
    return all;
  }

  Inventory plan_ = clos({.spines = 2, .parallel = 2});
  Topology topology_{plan_, {}};
};

TEST_F(Paths, IngressPortsTellParallelCablesApart) {
  const std::map<std::string, float> expected{{"leaf1:p0", 1}, {"spine2:p1", 1}, {"leaf3:p6", 1}, {"h5:rail0", 1}};
  EXPECT_EQ(shares({{}, at("spine2:p1"), at("leaf3:p6")}), expected);
}

TEST_F(Paths, WhatATraceLeavesOpenIsShared) {
  const auto named_only = shares({in("leaf1"), in("spine2"), at("leaf3:p6")});
  EXPECT_EQ(named_only.at("spine2:p0"), 0.5F);
  EXPECT_EQ(named_only.at("spine2:p1"), 0.5F);
  EXPECT_EQ(shares({{}, {}, {}}).at("spine1:p0"), 0.25F);
  EXPECT_FALSE(shares({{}, {}, at("leaf3:p6")}).contains("spine1:p0"));
}

TEST_F(Paths, AContradictionFitsNothingAndNamesItsPort) {
  const std::vector<Hop> hops{in("leaf1"), at("spine2:p2"), at("leaf3:p6")};
  EXPECT_THAT(shares(hops), IsEmpty());
  const auto wrong = find_miswiring(topology_, port("h1:rail0"), port("h5:rail0"), hops).value();
  EXPECT_EQ(wrong.port, port("spine2:p2"));
  EXPECT_EQ(plan_[wrong.observed_device].name, "leaf1");
}

}  // namespace
}  // namespace starctl
