#pragma once

#include <cstdint>
#include <string>

#include "agent/verbs/adapter.h"

namespace starctl::agent {

struct QueueShape {
  ibv_cq* sends = nullptr;
  ibv_cq* receives = nullptr;
  std::uint32_t send_depth = 1;
  std::uint32_t receive_depth = 1;
  std::uint32_t inline_bytes = 0;  // wanted; a device may allow less
  bool has_long_timeout = false;   // survives a PFC pause or a reroute, as a job's connection does
};

// A reliable connection to one peer.
class Connection {
 public:
  Connection(const Adapter& adapter, const QueueShape& shape);

  std::uint32_t number() const { return pair_->qp_num; }
  bool inlines(std::size_t bytes) const { return bytes <= inline_bytes_; }
  const RailAddress& peer() const { return peer_; }
  // `index` selects the matching queue pair among the peer's.
  void connect(const RailAddress& peer, std::size_t index, std::uint32_t flow_label);

  void post(ibv_send_wr& first) const {
    ibv_send_wr* refused = nullptr;
    if (const int cause = ibv_post_send(pair_.get(), &first, &refused); cause != 0) throw_post_error(cause);
  }
  void post(ibv_recv_wr& first) const {
    ibv_recv_wr* refused = nullptr;
    if (const int cause = ibv_post_recv(pair_.get(), &first, &refused); cause != 0) throw_post_error(cause);
  }

  // Explains a failed completion. `small_passed` means that small messages arrived, and this one had full-size packets.
  AgentException explain(ibv_wc_status status, bool small_passed) const;
  AgentException mtu_error(const std::string& symptom) const;

 private:
  [[noreturn]] void throw_post_error(int cause) const;
  AgentException unreachable_error(const std::string& symptom) const;

  const Adapter& adapter_;
  Owned<ibv_qp> pair_;
  std::uint32_t inline_bytes_ = 0;
  bool has_long_timeout_;
  RailAddress peer_;
};

// Backs off in a polling loop that finds nothing: it spins, then yields or sleeps, and finally times out.
class PollBackoff {
 public:
  // A caller that allows sleeping must have enough work queued to keep the device busy meanwhile.
  PollBackoff(const Group& group, bool may_sleep) : group_(group), may_sleep_(may_sleep) {}

  void progressed() { spins_ = 0; }
  // Returns false when the group's timeout has passed without progress.
  bool idle() { return ++spins_ % kSpinsBetweenRests != 0 || rest(); }

 private:
  static constexpr std::uint64_t kSpinsBetweenRests = 256;
  bool rest();

  const Group& group_;
  bool may_sleep_;
  std::uint64_t spins_ = 0;
  Clock::time_point idle_since_;
};

}  // namespace starctl::agent
