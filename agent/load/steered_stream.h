#pragma once

#include <array>
#include <deque>
#include <span>

#include "agent/load/lanes.h"

namespace starctl::agent {

// A reliable byte stream each way between two agents, in UDP. At a gap or a silence the sender sends the first missing
// packet on its next lane, and stays on the lane that delivers it. Receipts take three lanes at once, so that a
// silence always speaks of the way out.
class SteeredStream {
 public:
  SteeredStream(std::string token, std::size_t mtu)
      : token_(std::move(token)), most_body_(mtu - kIpAndUdpBytes - kPacketHeaderBytes) {}

  void use(std::vector<Lane> lanes) { lanes_ = std::move(lanes); }

  bool has_room() const { return unconfirmed_.size() < kWindowBytes / most_body_; }
  bool has_bytes() const { return !inbox_.empty(); }
  std::size_t write(std::span<const char> bytes);
  std::size_t read(std::span<char> bytes);

  void receive(const ProbePacket& packet, std::span<const char> body);
  // After each batch of packets, and every few milliseconds.
  void attend();

  // Without their `from` and `to`. A lane that was only late, and has lost nothing, made none.
  std::vector<Detour> detours() const;

 private:
  static constexpr std::size_t kWindowBytes = 128 << 10;  // an unprivileged socket holds that much

  struct Receipt {
    std::array<std::uint32_t, kMostLanes> arrived{};
    std::uint32_t filled_on = 0;  // the lane of the last packet that was next in order
    std::uint32_t gap_in = 0;     // the last attempt of which a packet came too early
  };
  struct Unconfirmed {
    std::string payload;
    Clock::time_point first_sent;
  };

  void send_pending();
  void try_next_lane();
  void confirm(std::uint32_t next, const Receipt& receipt);

  std::string token_;
  std::size_t most_body_;
  std::vector<Lane> lanes_;

  std::deque<Unconfirmed> unconfirmed_;
  std::uint32_t first_unconfirmed_ = 0;
  std::size_t in_flight_ = 0;
  std::uint32_t lane_ = 0;
  std::uint32_t settled_lane_ = 0;
  std::uint32_t attempt_ = 1;
  std::size_t tries_ = 0;  // of the first unconfirmed packet, after its first
  Clock::time_point waiting_since_;
  std::array<std::uint32_t, kMostLanes> sent_{};
  std::array<std::uint32_t, kMostLanes> delivered_{};
  std::array<std::optional<Detour>, kMostLanes> detours_{};  // the last from each lane
  std::array<std::uint32_t, kMostLanes> sent_when_left_{};

  std::deque<std::string> inbox_;
  std::size_t taken_ = 0;  // of its first
  std::uint32_t expected_ = 0;
  Receipt receipt_;
  bool owes_receipt_ = false;
};

}  // namespace starctl::agent
