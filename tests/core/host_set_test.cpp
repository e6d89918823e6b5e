#include "core/host_set.h"

#include <random>
#include <set>

#include "core/text.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

TEST(HostSet, ALineMayBreakAfterAComma) {
  EXPECT_THAT(must(expand_host_set("gpu[1-2]\t,\r\n login1")), ElementsAre("gpu1", "gpu2", "login1"));
}

TEST(HostSet, ExpandsInTheOrderWrittenWithoutRepeats) {
  EXPECT_THAT(must(expand_host_set("gpu[08-10,01], login1,gpu09")),
              ElementsAre("gpu08", "gpu09", "gpu10", "gpu01", "login1"));
  EXPECT_THAT(must(expand_host_set("r[1-2]n[9-10]-ib")), ElementsAre("r1n9-ib", "r1n10-ib", "r2n9-ib", "r2n10-ib"));
  EXPECT_THAT(must(expand_host_set("leaf A:[1-2]")), ElementsAre("leaf A:1", "leaf A:2"));
}

TEST(HostSet, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"gpu[1-", "never closed"},     {"gpu1]", "has no '['"},
      {"gpu[9-1]", "backwards"},      {"gpu[a-c]", "not a number"},
      {"gpu[]", "not a number"},      {"a,,b", "a name is empty"},
      {"", "a name is empty"},        {"gpu[1-016]", "padded differently"},
      {"gpu[[1-2]]", "not a number"}, {std::string(300, 'x'), "limit of 255"}};
  for (const auto& [pattern, cause] : cases)
    EXPECT_THAT(error_of(expand_host_set(pattern)), HasSubstr(cause)) << pattern;
}

TEST(HostSet, RefusesHugeSetsWithoutExpandingThem) {
  EXPECT_THAT(error_of(expand_host_set("gpu[1-1000000000]")), HasSubstr("1,000,000,000 names; the limit is 100,000"));
  EXPECT_THAT(error_of(expand_host_set("a[1-4294967296]b[1-4294967296]c[1-4294967296]")),
              HasSubstr("the limit is 100,000"));
  EXPECT_EQ(must(expand_host_set("gpu[1-100000]")).size(), kMaxSetSize);
}

TEST(HostSet, Folds) {
  EXPECT_EQ(fold_host_set({"gpu002", "gpu001", "gpu003", "gpu070", "login"}), "gpu[001-003,070],login");
  EXPECT_EQ(fold_host_set({"r1n1", "r1n2", "r2n1", "r2n2"}), "r[1-2]n[1-2]");
  EXPECT_EQ(fold_host_set({"n9", "n10", "n09"}), "n[9,09-10]");
  EXPECT_EQ(fold_host_set({}), "");
}

TEST(HostSet, AnyFoldedSetExpandsToItself) {
  std::mt19937 random(1);
  const auto number = [&] { return fmt::format("{}{}", std::string(random() % 3, '0'), random() % 14); };
  for (int round = 0; round < 300; ++round) {
    std::set<std::string> names;
    for (auto left = random() % 60 + 1; left > 0; --left)
      names.insert(
          fmt::format("{}n{}{}", random() % 2 == 0 ? "r" + number() : "", number(), random() % 4 == 0 ? "x" : ""));
    const auto again = must(expand_host_set(fold_host_set({names.begin(), names.end()})));
    ASSERT_EQ(std::set(again.begin(), again.end()), names);
  }
}

}  // namespace
}  // namespace starctl
