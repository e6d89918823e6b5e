#include "isolate/waves.h"

#include <random>

#include "inventory/topology.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

std::vector<CableId> every_cable(const Inventory& plan) {
  std::vector<CableId> cables(plan.cables().size());
  for (std::size_t i = 0; i < cables.size(); ++i) cables[i] = id_at<CableId>(i);
  return cables;
}

TEST(Waves, TestEveryCableOnceAndNeverLengthenAPathBetweenLeaves) {
  std::mt19937 random(9);
  const auto from = [&](int least, int count) { return least + static_cast<int>(random() % count); };
  for (int round = 0; round < 40; ++round) {
    const int cores = from(0, 3);
    const Inventory plan =
        clos({cores == 0 ? 1 : from(2, 2), from(1, 3), 1, from(1, 2), from(2, 4), from(1, 2), cores});
    const std::size_t most = round % 4 == 0 ? 3 : SIZE_MAX;
    const Waves planned = plan_waves(plan, every_cable(plan), std::vector<bool>(plan.cables().size(), true), most);
    const Topology whole(plan, PlaneId{});
    const DeviceId first = plan.find_device("leaf1").value_or(DeviceId{});
    std::vector<CableId> seen = planned.never;
    for (const auto& wave : planned.waves) {
      seen.insert(seen.end(), wave.begin(), wave.end());
      EXPECT_LE(wave.size(), most);
      const Topology during(plan, PlaneId{}, wave);
      for (std::size_t i = 0; i < plan.devices().size(); ++i) {
        const auto other = id_at<DeviceId>(i);
        if (!plan[other].is_host()) {
          EXPECT_NE(during.distance(first, other), Topology::kUnreachable) << round << ' ' << plan[other].name;
        }
        if (plan[other].role == Role::leaf) {
          EXPECT_EQ(during.distance(first, other), whole.distance(first, other)) << round << ' ' << plan[other].name;
        }
      }
    }
    EXPECT_THAT(seen, testing::UnorderedElementsAreArray(every_cable(plan))) << round;
  }
}

TEST(Waves, LeaveASwitchsLastCableUp) {
  const Inventory plan = clos({.units = 3, .hosts = 1, .rails = 1, .spines = 2});
  const CableId dead = cable_of(must(find_target_port(plan, "leaf1:p1")));
  std::vector<bool> up(plan.cables().size(), true);
  up[index_of(dead)] = false;
  auto wanted = every_cable(plan);
  std::erase(wanted, dead);
  EXPECT_THAT(plan_waves(plan, wanted, up, SIZE_MAX).never,
              ElementsAre(cable_of(must(find_target_port(plan, "leaf1:p2")))));
}

}  // namespace

}  // namespace starctl
