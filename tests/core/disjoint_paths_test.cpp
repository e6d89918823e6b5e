#include "core/disjoint_paths.h"

#include "tests/support/results.h"

namespace starctl {
namespace {

TEST(DisjointPaths, ShareOnlyWhatAllShareAndASilentHopProvesNothing) {
  EXPECT_THAT(
      disjoint_paths({{"l", "s1", "m1"}, {"l", "s1", "m2"}, {"l", "*", "m3"}, {"l", "s2", "m1"}, {"l", "s2", "m2"}}),
      ElementsAre(0, 4));
  EXPECT_THAT(disjoint_paths({{"l", "*", "m1"}, {"l", "*", "m1"}, {"l", "*", "m2"}}), ElementsAre(0, 2));
  EXPECT_THAT(disjoint_paths({{"l", "*"}, {"l", "*"}}), ElementsAre(0));
  EXPECT_THAT(disjoint_paths({}), IsEmpty());
}

}  // namespace
}  // namespace starctl
