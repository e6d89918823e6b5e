#include "agent/load/steered_stream.h"

#include <algorithm>
#include <cstring>

// A steered stream shows that a job can survive a failed link without waiting for routing to converge. The sender
// chooses the path itself: each path is a UDP source port whose ECMP route was traced beforehand (traced_paths.h).
// 1. Data goes out on one path at a time, in numbered packets, with go-back-N and a window of 128 KiB.
// 2. The receiver keeps only the next packet in order. Its cumulative ack also reports a gap, the path of the last
//    packet that it kept, and how many packets arrived on each path. Each ack is sent on three paths, so silence means
//    that the forward path is broken.
// 3. After a gap, or 20 ms of silence, the sender resends only the first missing packet, on the next path. When that is
//    acknowledged, it stays on the path that delivered it and opens the window again.
// 4. A change of path is reported as a reroute only if the old path really lost packets, and was not just slow.

namespace starctl::agent {
namespace {

constexpr Millis kRetransmitTimeout{20};
constexpr std::size_t kPathsForAnAck = 3;

}  // namespace

std::size_t SteeredStream::write(std::span<const char> bytes) {
  std::size_t taken = 0;
  while (taken < bytes.size() && has_room()) {
    const std::size_t size = std::min(bytes.size() - taken, max_body_);
    if (unacked_.empty()) waiting_since_ = Clock::now();
    unacked_.push_back({std::string(kPacketHeaderBytes, '\0').append(&bytes[taken], size), Clock::now()});
    taken += size;
  }
  send_pending();
  return taken;
}

std::size_t SteeredStream::read(std::span<char> bytes) {
  if (inbox_.empty()) return 0;
  const std::size_t size = inbox_.front().copy(bytes.data(), bytes.size(), taken_);
  taken_ += size;
  if (taken_ < inbox_.front().size()) return size;
  inbox_.pop_front();
  taken_ = 0;
  return size;
}

// A packet that the host refuses to send, for example because its link is down, is treated as lost.
void SteeredStream::send_pending() {
  for (; in_flight_ < std::min(unacked_.size(), tries_ > 0 ? 1 : SIZE_MAX); ++in_flight_) {
    std::string& payload = unacked_[in_flight_].payload;
    write_packet(payload, token_,
                 {PacketKind::data, static_cast<std::uint8_t>(path_), attempt_,
                  first_unacked_ + static_cast<std::uint32_t>(in_flight_)});
    send_datagram(paths_[path_].socket, payload, paths_[path_].to);
    ++sent_.at(path_);
  }
}

void SteeredStream::try_next_path() {
  path_ = static_cast<std::uint32_t>((path_ + 1) % paths_.size());
  ++attempt_;
  ++tries_;
  in_flight_ = 0;
  waiting_since_ = Clock::now();
  send_pending();
}

void SteeredStream::handle_ack(std::uint32_t next, const Ack& ack) {
  for (std::size_t path = 0; path < kMaxPaths; ++path)
    delivered_.at(path) = std::max(delivered_.at(path), ack.arrived.at(path));
  const std::uint32_t acked = next - first_unacked_;
  if (acked > unacked_.size() || ack.filled_on >= paths_.size()) return;  // a newer ack has already arrived
  if (acked > 0) {
    if (tries_ > 0) path_ = ack.filled_on;
    if (path_ != settled_path_) {
      sent_when_left_.at(settled_path_) = sent_.at(settled_path_);
      detours_.at(settled_path_) =
          Reroute{.left = paths_[settled_path_].text,
                  .taken = paths_[path_].text,
                  .stalled = std::chrono::ceil<Micros>(Clock::now() - unacked_.front().first_sent),
                  .at = std::chrono::ceil<Micros>(std::chrono::system_clock::now().time_since_epoch())};
    }
    settled_path_ = path_;
    unacked_.erase(unacked_.begin(), unacked_.begin() + acked);
    first_unacked_ = next;
    in_flight_ -= std::min<std::size_t>(in_flight_, acked);
    tries_ = 0;
    waiting_since_ = Clock::now();
  }
  if (ack.gap_in == attempt_ && in_flight_ > 0) try_next_path();
  send_pending();
}

void SteeredStream::receive(const ProbePacket& packet, std::span<const char> body) {
  if (packet.kind == PacketKind::ack && body.size() == sizeof(Ack)) {
    Ack ack;
    std::memcpy(&ack, body.data(), sizeof ack);
    handle_ack(packet.sequence, ack);
  }
  if (packet.kind != PacketKind::data || packet.ttl >= kMaxPaths || body.empty()) return;
  must_ack_ = true;
  ++ack_.arrived.at(packet.ttl);
  if (static_cast<std::int32_t>(packet.sequence - expected_) > 0) ack_.gap_in = packet.burst;
  if (packet.sequence != expected_) return;
  inbox_.emplace_back(body.begin(), body.end());
  ++expected_;
  ack_.filled_on = packet.ttl;
}

void SteeredStream::service() {
  if (paths_.empty()) return;
  if (std::exchange(must_ack_, false)) {
    std::array<char, kPacketHeaderBytes + sizeof(Ack)> payload{};
    write_packet(payload, token_, {PacketKind::ack, 0, 0, expected_});
    std::memcpy(&payload[kPacketHeaderBytes], &ack_, sizeof ack_);
    for (const TracedPath& path : std::span(paths_).first(std::min(paths_.size(), kPathsForAnAck)))
      send_datagram(path.socket, payload, path.to);
  }
  // If every path has been silent, the peer is probably busy, so the timeout doubles with each pass over the paths.
  const Millis timeout = kRetransmitTimeout * (1 << std::min<std::size_t>(tries_ / paths_.size(), 5));
  if (!unacked_.empty() && Clock::now() > waiting_since_ + timeout) try_next_path();
}

std::vector<Reroute> SteeredStream::reroutes() const {
  std::vector<Reroute> real;
  for (std::size_t path = 0; path < kMaxPaths; ++path) {
    if (detours_.at(path) && delivered_.at(path) < sent_when_left_.at(path)) real.push_back(*detours_.at(path));
  }
  return real;
}

}  // namespace starctl::agent
