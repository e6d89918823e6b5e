#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "agent/host_memory.h"
#include "agent/load/wires.h"
#include "core/protocol/collective_plan.h"

namespace starctl::agent {

// sum = a + b, where `sum` may be either of them.
void add_floats(const float* a, const float* b, float* sum, std::size_t count);

// One rank's part in collectives on one rail.
class RailRank {
 public:
  // Its plans are of at most `most_floats`, and its votes of at most `most_votes` for each rank.
  RailRank(const RankSetup& setup, std::size_t rail, const std::set<Rank>& peers, std::size_t most_floats,
           std::size_t most_votes, const Party& party);

  static CollectivePlan vote_plan(const Seat& seat, std::size_t count);
  Wires& wires() { return *wires_; }

  // The host's rails, this one included. Their inputs are only read while a plan runs.
  void know_rails(const std::vector<std::unique_ptr<RailRank>>& rails) { rails_ = &rails; }

  // Fills the input and clears the output.
  void prepare(const CollectivePlan& plan);
  void run(const CollectivePlan& plan) { run(plan, data_); }
  std::uint64_t wrong_values(const CollectivePlan& plan) const;
  // By rank: how long steps waited for what it sent, since the last call.
  std::vector<Nanos> take_waits() { return std::exchange(waits_, std::vector<Nanos>(waits_.size())); }

  // The sums of all ranks' values. No rank gets them before all have given theirs, so it is also a barrier.
  std::vector<float> vote(std::vector<float> values);

 private:
  // How far a plan has got, in steps and in bytes of the current one.
  struct Cursors {
    std::size_t sending = 0;
    std::size_t sent = 0;
    std::size_t receiving = 0;
    std::size_t received = 0;
    std::size_t usable = 0;
    bool is_write_blocked = false;
    Clock::time_point receiving_since = Clock::now();
  };

  Rank rank_in(const CollectivePlan& plan) const { return party_.seat.rank * plan.rails + rail_ % plan.rails; }
  void run(const CollectivePlan& plan, float* block);
  void exchange_with_all(const std::vector<Step>& steps, float* block);
  bool send_some(const std::vector<Step>& steps, const float* block, Cursors& at);
  bool receive_some(const Step& step, float* block, bool may_wait, Cursors& at);

  const Party& party_;
  Rank rail_;
  const std::vector<std::unique_ptr<RailRank>>* rails_ = nullptr;
  std::size_t vote_floats_;
  Pages memory_;
  float* votes_;
  float* data_;
  std::unique_ptr<Wires> wires_;
  std::vector<Nanos> waits_;
};

}  // namespace starctl::agent
