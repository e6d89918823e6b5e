#include "agent/load/steered_stream.h"

#include <algorithm>
#include <cstring>

namespace starctl::agent {
namespace {

constexpr Millis kSilenceThatMoves{20};
constexpr std::size_t kLanesOfAReceipt = 3;

}  // namespace

std::size_t SteeredStream::write(std::span<const char> bytes) {
  std::size_t taken = 0;
  while (taken < bytes.size() && has_room()) {
    const std::size_t size = std::min(bytes.size() - taken, most_body_);
    if (unconfirmed_.empty()) waiting_since_ = Clock::now();
    unconfirmed_.push_back({std::string(kPacketHeaderBytes, '\0').append(&bytes[taken], size), Clock::now()});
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

// A packet that the host itself refuses, as when its link is down, is lost like any other.
void SteeredStream::send_pending() {
  for (; in_flight_ < std::min(unconfirmed_.size(), tries_ > 0 ? 1 : SIZE_MAX); ++in_flight_) {
    std::string& payload = unconfirmed_[in_flight_].payload;
    write_packet(payload, token_,
                 {PacketKind::data, static_cast<std::uint8_t>(lane_), attempt_,
                  first_unconfirmed_ + static_cast<std::uint32_t>(in_flight_)});
    send_datagram(lanes_[lane_].socket, payload, lanes_[lane_].to);
    ++sent_.at(lane_);
  }
}

void SteeredStream::try_next_lane() {
  lane_ = static_cast<std::uint32_t>((lane_ + 1) % lanes_.size());
  ++attempt_;
  ++tries_;
  in_flight_ = 0;
  waiting_since_ = Clock::now();
  send_pending();
}

void SteeredStream::confirm(std::uint32_t next, const Receipt& receipt) {
  for (std::size_t lane = 0; lane < kMostLanes; ++lane)
    delivered_.at(lane) = std::max(delivered_.at(lane), receipt.arrived.at(lane));
  const std::uint32_t confirmed = next - first_unconfirmed_;
  if (confirmed > unconfirmed_.size() || receipt.filled_on >= lanes_.size()) return;  // it has been overtaken
  if (confirmed > 0) {
    if (tries_ > 0) lane_ = receipt.filled_on;
    if (lane_ != settled_lane_) {
      sent_when_left_.at(settled_lane_) = sent_.at(settled_lane_);
      detours_.at(settled_lane_) = {"",
                                    "",
                                    lanes_[settled_lane_].text,
                                    lanes_[lane_].text,
                                    std::chrono::ceil<Micros>(Clock::now() - unconfirmed_.front().first_sent),
                                    std::chrono::ceil<Micros>(std::chrono::system_clock::now().time_since_epoch())};
    }
    settled_lane_ = lane_;
    unconfirmed_.erase(unconfirmed_.begin(), unconfirmed_.begin() + confirmed);
    first_unconfirmed_ = next;
    in_flight_ -= std::min<std::size_t>(in_flight_, confirmed);
    tries_ = 0;
    waiting_since_ = Clock::now();
  }
  if (receipt.gap_in == attempt_ && in_flight_ > 0) try_next_lane();
  send_pending();
}

void SteeredStream::receive(const ProbePacket& packet, std::span<const char> body) {
  if (packet.kind == PacketKind::receipt && body.size() == sizeof(Receipt)) {
    Receipt receipt;
    std::memcpy(&receipt, body.data(), sizeof receipt);
    confirm(packet.sequence, receipt);
  }
  if (packet.kind != PacketKind::data || packet.ttl >= kMostLanes || body.empty()) return;
  owes_receipt_ = true;
  ++receipt_.arrived.at(packet.ttl);
  if (static_cast<std::int32_t>(packet.sequence - expected_) > 0) receipt_.gap_in = packet.burst;
  if (packet.sequence != expected_) return;
  inbox_.emplace_back(body.begin(), body.end());
  ++expected_;
  receipt_.filled_on = packet.ttl;
}

void SteeredStream::attend() {
  if (lanes_.empty()) return;
  if (std::exchange(owes_receipt_, false)) {
    std::array<char, kPacketHeaderBytes + sizeof(Receipt)> payload{};
    write_packet(payload, token_, {PacketKind::receipt, 0, 0, expected_});
    std::memcpy(&payload[kPacketHeaderBytes], &receipt_, sizeof receipt_);
    for (const Lane& lane : std::span(lanes_).first(std::min(lanes_.size(), kLanesOfAReceipt)))
      send_datagram(lane.socket, payload, lane.to);
  }
  // Once every lane has been silent, the peer is more likely busy.
  const Millis patience = kSilenceThatMoves * (1 << std::min<std::size_t>(tries_ / lanes_.size(), 5));
  if (!unconfirmed_.empty() && Clock::now() > waiting_since_ + patience) try_next_lane();
}

std::vector<Detour> SteeredStream::detours() const {
  std::vector<Detour> real;
  for (std::size_t lane = 0; lane < kMostLanes; ++lane) {
    if (detours_.at(lane) && delivered_.at(lane) < sent_when_left_.at(lane)) real.push_back(*detours_.at(lane));
  }
  return real;
}

}  // namespace starctl::agent
