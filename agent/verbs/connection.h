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
  bool is_patient = false;         // it outlasts a pause or a reroute, as a job's does
};

// A reliable connection to one peer.
class Connection {
 public:
  Connection(const Adapter& adapter, const QueueShape& shape);

  std::uint32_t number() const { return pair_->qp_num; }
  bool inlines(std::size_t bytes) const { return bytes <= inline_bytes_; }
  const RailAddress& peer() const { return peer_; }
  // `place` is that of its counterpart among the peer's queue pairs.
  void connect(const RailAddress& peer, std::size_t place, std::uint32_t flow_label);

  void post(ibv_send_wr& first) const {
    ibv_send_wr* refused = nullptr;
    if (const int cause = ibv_post_send(pair_.get(), &first, &refused); cause != 0) refuse(cause);
  }
  void post(ibv_recv_wr& first) const {
    ibv_recv_wr* refused = nullptr;
    if (const int cause = ibv_post_recv(pair_.get(), &first, &refused); cause != 0) refuse(cause);
  }

  // A failed completion in words. `small_passed`: small messages have gone through, and this one was of full packets.
  Troubled explain(ibv_wc_status status, bool small_passed) const;
  Troubled too_narrow(const std::string& symptom) const;

 private:
  [[noreturn]] void refuse(int cause) const;
  Troubled no_way(const std::string& symptom) const;

  const Adapter& adapter_;
  Owned<ibv_qp> pair_;
  std::uint32_t inline_bytes_ = 0;
  bool is_patient_;
  RailAddress peer_;
};

// What a polling loop does when it finds nothing: spin, then let others run, and in the end give up.
class Idler {
 public:
  // One that may nap must have enough queued to keep the device busy meanwhile.
  Idler(const Party& party, bool may_nap) : party_(party), may_nap_(may_nap) {}

  void progressed() { spins_ = 0; }
  // False once the party's patience is spent.
  bool idle() { return ++spins_ % kSpinsBetweenRests != 0 || rest(); }

 private:
  static constexpr std::uint64_t kSpinsBetweenRests = 256;
  bool rest();

  const Party& party_;
  bool may_nap_;
  std::uint64_t spins_ = 0;
  Clock::time_point idle_since_;
};

}  // namespace starctl::agent
