#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "agent/host_memory.h"
#include "agent/load/rail_transport.h"
#include "core/protocol/collective_plan.h"

namespace starctl::agent {

// sum = a + b, where `sum` may be either of them.
void add_floats(const float* a, const float* b, float* sum, std::size_t count);

// Runs one rank's steps of a collective on one rail, and owns the buffers and the transport for them.
class RailRank {
 public:
  // Reserves memory for plans of `max_floats`, and for `sum_over_ranks` calls of `max_summed` values for each rank.
  RailRank(const RankSetup& setup, std::size_t rail, const std::set<Rank>& peers, std::size_t max_floats,
           std::size_t max_summed, const Group& group);

  static CollectivePlan sum_plan(const RankInfo& rank_info, std::size_t count);
  RailTransport& transport() { return *transport_; }

  // All rails of this host, including this one. A running plan only reads their inputs.
  void set_host_rails(const std::vector<std::unique_ptr<RailRank>>& rails) { rails_ = &rails; }

  // Fills the input and clears the output.
  void prepare(const CollectivePlan& plan);
  void run(const CollectivePlan& plan) { run(plan, data_); }
  std::uint64_t wrong_values(const CollectivePlan& plan) const;
  // For each peer, how long steps waited for its data since the last call.
  std::vector<Nanos> take_waits() { return std::exchange(waits_, std::vector<Nanos>(waits_.size())); }

  // A small all-reduce. No rank gets the sums before all ranks have called it, so it is also a barrier.
  std::vector<float> sum_over_ranks(std::vector<float> values);

 private:
  // The progress of a running plan. Sending and receiving advance separately.
  struct Cursors {
    std::size_t sending = 0;    // the index of the step being sent
    std::size_t sent = 0;       // bytes of that step
    std::size_t receiving = 0;  // the index of the step being received
    std::size_t received = 0;   // bytes of that step
    std::size_t usable = 0;     // received bytes that are summed, if needed, and may be forwarded
    bool is_write_blocked = false;
    Clock::time_point receiving_since = Clock::now();
  };

  Rank rank_in(const CollectivePlan& plan) const { return group_.rank() * plan.rails + rail_ % plan.rails; }
  void run(const CollectivePlan& plan, float* block);
  void exchange_with_all(const std::vector<Step>& steps, float* block);
  bool send_some(const std::vector<Step>& steps, const float* block, Cursors& at);
  bool receive_some(const Step& step, float* block, bool may_wait, Cursors& at);

  const Group& group_;
  Rank rail_;
  const std::vector<std::unique_ptr<RailRank>>* rails_ = nullptr;
  std::size_t sum_floats_;
  Pages memory_;
  float* sums_;
  float* data_;
  std::unique_ptr<RailTransport> transport_;
  std::vector<Nanos> waits_;
};

}  // namespace starctl::agent
