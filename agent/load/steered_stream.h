#pragma once

#include <array>
#include <deque>
#include <span>

#include "agent/load/traced_paths.h"

namespace starctl::agent {

// A reliable byte stream each way between two agents, over UDP, that moves to another path when packets are lost.
class SteeredStream {
 public:
  SteeredStream(std::string token, std::size_t mtu)
      : token_(std::move(token)), max_body_(mtu - kIpAndUdpBytes - kPacketHeaderBytes) {}

  void use(std::vector<TracedPath> paths) { paths_ = std::move(paths); }

  bool has_room() const { return unacked_.size() < kWindowBytes / max_body_; }
  bool has_bytes() const { return !inbox_.empty(); }
  std::size_t write(std::span<const char> bytes);
  std::size_t read(std::span<char> bytes);

  void receive(const ProbePacket& packet, std::span<const char> body);
  // Sends a pending ack and checks the timeout. Call it after each batch of packets, and every few milliseconds.
  void service();

  // The caller fills in `from` and `to`. Leaving a path that lost nothing does not count.
  std::vector<Reroute> reroutes() const;

 private:
  static constexpr std::size_t kWindowBytes = 128 << 10;  // fits in an unprivileged socket's buffer

  struct Ack {
    std::array<std::uint32_t, kMaxPaths> arrived{};
    std::uint32_t filled_on = 0;  // the path of the last packet that arrived in order
    std::uint32_t gap_in = 0;     // the last attempt in which a packet arrived after a gap
  };
  struct Unacked {
    std::string payload;
    Clock::time_point first_sent;
  };

  void send_pending();
  void try_next_path();
  void handle_ack(std::uint32_t next, const Ack& ack);

  std::string token_;
  std::size_t max_body_;
  std::vector<TracedPath> paths_;

  std::deque<Unacked> unacked_;
  std::uint32_t first_unacked_ = 0;
  std::size_t in_flight_ = 0;
  std::uint32_t path_ = 0;
  std::uint32_t settled_path_ = 0;  // the last path on which data was acknowledged
  std::uint32_t attempt_ = 1;       // rises with each change of path
  std::size_t tries_ = 0;           // retransmissions of the first unacknowledged packet
  Clock::time_point waiting_since_;
  std::array<std::uint32_t, kMaxPaths> sent_{};
  std::array<std::uint32_t, kMaxPaths> delivered_{};
  std::array<std::optional<Reroute>, kMaxPaths> detours_{};  // the last reroute away from each path
  std::array<std::uint32_t, kMaxPaths> sent_when_left_{};

  std::deque<std::string> inbox_;
  std::size_t taken_ = 0;       // bytes already read from the first packet in `inbox_`
  std::uint32_t expected_ = 0;  // the next sequence number to accept
  Ack ack_;
  bool must_ack_ = false;
};

}  // namespace starctl::agent
