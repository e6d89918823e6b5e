#include "core/protocol/collective_plan.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <span>
#include <utility>

#include "core/protocol/collective_data.h"
#include "core/text.h"

namespace starctl {
namespace {

// Every rank's plan, run a whole step at a time over queues in memory.
class PlannedRanks {
 public:
  PlannedRanks(Collective collective, Algorithm algorithm, Rank ranks, std::size_t count)
      : blocks_(ranks, std::vector<float>(3 * count)), next_(ranks), has_sent_(ranks) {
    for (Rank rank = 0; rank < ranks; ++rank) {
      const CollectivePlan& plan = plans_.emplace_back(plan_collective(collective, algorithm, rank, ranks, count));
      fill_input(std::span(blocks_[rank]).first(count), rank);
      std::copy_n(&blocks_[rank].at(plan.copy.from), plan.copy.count, &blocks_[rank].at(plan.copy.to));
    }
  }

  // With a rank on each rail, numbered as the data is.
  PlannedRanks(Algorithm algorithm, Rank hosts, Rank rails, std::size_t count)
      : blocks_(std::size_t{hosts} * rails, std::vector<float>(3 * count)),
        next_(blocks_.size()),
        has_sent_(blocks_.size()) {
    for (Rank rank = 0; rank < blocks_.size(); ++rank) fill_input(std::span(blocks_[rank]).first(count), rank);
    for (Rank rank = 0; rank < blocks_.size(); ++rank) {
      CollectivePlan& plan =
          plans_.emplace_back(plan_all_to_all(algorithm, rank / rails, hosts, rank % rails, rails, count));
      for (const auto& [rail, copy] : plan.exchange)
        std::copy_n(&blocks_[rank - rank % rails + rail].at(copy.from), copy.count, &blocks_[rank].at(copy.to));
      for (Step& step : plan.steps) {
        for (Rank* peer : {&step.send.peer, &step.receive.peer})
          *peer = *peer % hosts * rails + (rank + *peer / hosts) % rails;
      }
    }
  }

  // False if they wait for each other, or leave something unread.
  bool run() {
    for (bool moved = true; std::exchange(moved, false);) {
      for (Rank rank = 0; rank < plans_.size(); ++rank) moved = advance(rank) || moved;
    }
    for (Rank rank = 0; rank < plans_.size(); ++rank) {
      if (next_[rank] < plans_[rank].steps.size()) return false;
    }
    return std::all_of(queues_.begin(), queues_.end(), [](const auto& entry) { return entry.second.empty(); });
  }

  std::span<float> output(Rank rank) {
    return std::span(blocks_[rank]).subspan(plans_[rank].count, plans_[rank].count);
  }
  const CollectivePlan& plan(Rank rank) const { return plans_[rank]; }

 private:
  bool advance(Rank rank) {
    if (next_[rank] == plans_[rank].steps.size()) return false;
    const Step& step = plans_[rank].steps[next_[rank]];
    std::vector<float>& block = blocks_[rank];
    const bool sends = !has_sent_[rank];
    for (std::size_t i = 0; sends && i < step.send.count; ++i)
      queues_[{rank, step.send.peer}].push_back(block.at(step.send.at + i));
    has_sent_[rank] = true;
    auto& queue = queues_[{step.receive.peer, rank}];
    if (queue.size() < step.receive.count) return sends;
    for (std::size_t i = 0; i < step.receive.count; ++i, queue.pop_front()) {
      block.at(step.receive.at + i) = queue.front();
      if (step.reduction) block.at(step.reduction->result + i) = queue.front() + block.at(step.reduction->operand + i);
    }
    has_sent_[rank] = false;
    ++next_[rank];
    return true;
  }

  std::vector<CollectivePlan> plans_;
  std::vector<std::vector<float>> blocks_;
  std::vector<std::size_t> next_;
  std::vector<bool> has_sent_;
  std::map<std::pair<Rank, Rank>, std::deque<float>> queues_;
};

TEST(CollectivePlan, BothAllToAllsAmongRailsDeliverEveryShare) {
  for (const Algorithm algorithm : {Algorithm::direct, Algorithm::rail_aware}) {
    for (const auto& [hosts, rails] : {std::pair<Rank, Rank>(2, 1), {2, 2}, {3, 4}, {5, 3}}) {
      PlannedRanks all(algorithm, hosts, rails, floats_for(900, hosts * rails));
      ASSERT_TRUE(all.run());
      for (Rank rank = 0; rank < hosts * rails; ++rank)
        EXPECT_EQ(count_wrong(all.output(rank), Collective::all_to_all, rank, hosts * rails), 0U)
            << name_of(algorithm) << hosts;
    }
  }
}

void expect_right_outputs(Collective collective, Algorithm algorithm, Rank ranks) {
  SCOPED_TRACE(fmt::format("{} by {} on {}", name_of(collective), name_of(algorithm), ranks));
  PlannedRanks all(collective, algorithm, ranks, floats_for(500, ranks));
  ASSERT_TRUE(all.run());
  for (Rank rank = 0; rank < ranks; ++rank)
    ASSERT_EQ(count_wrong(all.output(rank), collective, rank, ranks), 0U) << rank;
  all.output(0).front() += 1;
  EXPECT_EQ(count_wrong(all.output(0), collective, 0, ranks), 1U);
}

TEST(CollectivePlans, GiveTheRightValuesForAnyNumberOfRanks) {
  for (const auto& name : all_names<Collective>()) {
    for (Rank ranks = 1; ranks <= 35; ++ranks) {
      expect_right_outputs(*parse_enum<Collective>(name), Algorithm::ring, ranks);
      expect_right_outputs(*parse_enum<Collective>(name), Algorithm::halving_doubling, ranks);
    }
  }
}

TEST(CollectivePlans, AnAllReduceIsTheSumOfTheInputs) {
  PlannedRanks all(Collective::all_reduce, Algorithm::halving_doubling, 3, 6);
  ASSERT_TRUE(all.run());
  std::vector<float> sum(6);
  for (Rank rank = 0; rank < 3; ++rank) {
    std::vector<float> input(6);
    fill_input(input, rank);
    std::transform(input.begin(), input.end(), sum.begin(), sum.begin(), std::plus());
  }
  EXPECT_EQ(std::vector(all.output(1).begin(), all.output(1).end()), sum);
}

TEST(CollectivePlans, EachRankSendsWhatTheBusBandwidthAssumes) {
  for (const auto& name : all_names<Collective>()) {
    for (const Algorithm algorithm : {Algorithm::ring, Algorithm::halving_doubling}) {
      const Collective collective = *parse_enum<Collective>(name);
      std::size_t sent = 0;
      for (const Step& step : plan_collective(collective, algorithm, 5, 8, 800).steps) sent += step.send.count;
      EXPECT_DOUBLE_EQ(static_cast<double>(sent), 800 * bus_factor(collective, 8)) << name;
    }
  }
  EXPECT_DOUBLE_EQ(bus_factor(Collective::all_reduce, 8), 1.75);
  EXPECT_EQ(plan_collective(Collective::all_reduce, Algorithm::halving_doubling, 0, 8, 800).steps.size(), 5U);
}

}  // namespace

}  // namespace starctl
