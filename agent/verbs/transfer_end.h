#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "agent/verbs/connection.h"
#include "agent/verbs/memory.h"

namespace starctl::agent {

// One side of an RDMA bandwidth or latency test: its buffers and connections, and the work requests that use them.
class TransferEnd {
 public:
  static constexpr std::uint32_t kSendDepth = 128;

  TransferEnd(const Adapter& adapter, const TransferSpec& spec, MemoryKind memory, Group& group);

  const TransferSpec& spec() const { return spec_; }
  Group& group() const { return group_; }
  bool starts() const { return group_.rank() == 0 || spec_.both_ways; }
  bool is_target() const { return group_.rank() == 1 || spec_.both_ways; }
  const Connection& connection(std::size_t qp) const { return qps_[qp].connection; }
  // The last bytes of the first message that it sends, and of the first that it receives.
  volatile char* last_sent_byte() const { return memory_.in_host() + source_of(0) + spec_.bytes - 1; }
  volatile char* last_received_byte() const { return memory_.in_host() + landing_of(0) + spec_.bytes - 1; }

  void connect();
  // Writes one byte on each queue pair. If that works, a later failure cannot mean that there is no path.
  void check_path();
  // Fills in the work request for one message, with `qp` as its id. The caller signals the last request of a chain.
  void describe(std::size_t qp, std::size_t slot, ibv_send_wr& request, ibv_sge& piece) const;

  // Both throw on a failed completion. poll_receives returns how many messages arrived, and reposts their buffers.
  std::span<const ibv_wc> poll_sends() {
    const std::span<const ibv_wc> done(completions_.data(),
                                       std::max(ibv_poll_cq(sends_.get(), kPollBatch, completions_.data()), 0));
    for (const ibv_wc& each : done) {
      if (each.status != IBV_WC_SUCCESS) fail(each);
    }
    has_sent_data_ |= has_checked_path_ && !done.empty();
    return done;
  }
  int poll_receives();
  void idle(PollBackoff& backoff) const {
    if (!backoff.idle()) stall();
  }
  // Throws if the received data is wrong. `atomics` is how many atomic operations the peer completed.
  void verify(std::uint64_t atomics) const;

 private:
  static constexpr int kPollBatch = 16;

  struct QueuePair {
    Connection connection;
    ibv_sge landing{};
    std::vector<ibv_recv_wr> receives{};  // a chain
    std::size_t used_receives = 0;
  };

  std::size_t source_of(std::size_t qp) const { return kControlBytes + 2 * qp * area_; }
  std::size_t landing_of(std::size_t qp) const { return source_of(qp) + area_; }
  std::string payload_of(Rank rank, std::size_t qp) const;
  void post_first_receives();
  bool has_only_small_passed() const;
  [[noreturn]] void fail(const ibv_wc& completion) const;
  [[noreturn]] void stall() const;

  static constexpr std::size_t kControlBytes = 4096;  // the first page, which check_path uses
  const Adapter& adapter_;
  TransferSpec spec_;
  Group& group_;
  std::size_t stride_;  // the message size, rounded up to a cache line
  std::size_t area_;    // the size of each send buffer and each receive (landing) buffer
  RdmaMemory memory_;
  Owned<ibv_cq> sends_;
  Owned<ibv_cq> receives_;
  std::vector<QueuePair> qps_;
  std::array<ibv_wc, kPollBatch> completions_{};
  bool has_checked_path_ = false;
  bool has_sent_data_ = false;
};

}  // namespace starctl::agent
