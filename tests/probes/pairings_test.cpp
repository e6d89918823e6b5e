#include "probes/load/pairings.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "probes/load/round.h"
#include "tests/support/plans.h"

namespace starctl {
namespace {

TEST(Pairings, ATournamentHasEveryPairOnceAndNoPortTwiceInARound) {
  for (std::size_t size = 2; size <= 33; ++size) {
    std::vector<PortId> rail(size);
    for (std::size_t i = 0; i < size; ++i) rail[i] = id_at<PortId>(i);
    const auto rounds = tournament(rail);
    EXPECT_EQ(rounds.size(), size - 1 + size % 2);
    std::set<Pairing> met;
    for (const auto& round : rounds) {
      std::set<PortId> busy;
      for (const auto& [a, b] : round)
        EXPECT_TRUE(busy.insert(a).second && busy.insert(b).second &&
                    met.emplace(std::min(a, b), std::max(a, b)).second)
            << size;
    }
    EXPECT_EQ(met.size(), size * (size - 1) / 2);
  }
}

TEST(Pairings, RingsStayOnTheirRailAndUnderTheirLeafAndTakeInEveryPort) {
  const Inventory inventory = clos({.units = 3, .hosts = 5});
  std::vector<PortId> ports;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    if (inventory.owner(id_at<PortId>(i)).is_host()) ports.push_back(id_at<PortId>(i));
  }
  std::map<PortId, int> partners;
  for (const auto& rail : rails_among(inventory, ports)) {
    for (const auto& [a, b] : ring_pairings(inventory, rail)) {
      EXPECT_TRUE(share_a_leaf(inventory, a, b) && inventory[a].name == inventory[b].name);
      ++partners[a];
      ++partners[b];
    }
  }
  for (const PortId port : ports) EXPECT_EQ(partners[port], 2);
}

TEST(Pairings, ARoundHoldsNothingTwice) {
  using Needs = std::vector<std::size_t>;
  const auto rounds =
      pack_rounds(std::vector<Needs>{{1, 2}, {2, 3}, {3, 4}, {1, 4}}, [](const Needs& needs) { return needs; });
  EXPECT_EQ(rounds, (std::vector<std::vector<Needs>>{{{1, 2}, {3, 4}}, {{2, 3}, {1, 4}}}));
}

}  // namespace

}  // namespace starctl
