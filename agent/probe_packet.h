#pragma once

#include <endian.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/protocol/probe_messages.h"

namespace starctl::agent {

enum class PacketKind : std::uint8_t { counted, ping, pong, data, ack };  // data and ack: see steered_stream.h

// The start of every probe's UDP payload: the run's token, then these fields, little-endian.
struct ProbePacket {
  PacketKind kind = PacketKind::counted;
  std::uint8_t ttl = 0;  // in a ping: its initial TTL; in a pong: the TTL with which the ping arrived
  std::uint32_t burst = 0;
  std::uint32_t sequence = 0;
};

constexpr std::size_t kPacketHeaderBytes = kTokenBytes + 10;  // ProbePacket's fields take 10 bytes

// RoCE's base transport header (BTH), and the datagram extended transport header (DETH) that follows it in UD.
constexpr std::size_t kBthBytes = 12;
constexpr std::size_t kDethBytes = 8;
constexpr std::uint32_t kQueueKey = 0x53746172;  // the Q_Key of all probe datagrams: "Star" in ASCII
static_assert(kIpAndUdpBytes + kBthBytes + kPacketHeaderBytes == kSmallProbeBytes);

inline std::string network_words(std::initializer_list<std::uint32_t> words) {
  std::string bytes;
  for (const std::uint32_t word : words) {
    const std::uint32_t ordered = htobe32(word);
    bytes.append(reinterpret_cast<const char*>(&ordered), sizeof ordered);
  }
  return bytes;
}

// The RoCE headers at the start of a flow's UDP payload. Switches may hash the destination queue pair, so a flow to
// port 4791 carries one: that of its RDMA datagrams, or else a number derived from its source port.
inline std::string roce_headers_of(const FlowSpec& flow, std::uint32_t own_queue_pair = 0) {
  constexpr std::uint32_t kDatagramSend = 0x6400'0000;
  constexpr std::uint32_t kReliableSend = 0x0400'0000;
  constexpr std::uint32_t kDefaultPartition = 0xFFFF;
  if (flow.destination_port != kRocePort) return "";
  if (!flow.queue) return network_words({kReliableSend | kDefaultPartition, flow.source_port, 0});
  return network_words(
      {kDatagramSend | kDefaultPartition, flow.queue->queue_pairs.at(0), 0, kQueueKey, own_queue_pair});
}

inline void write_packet(std::span<char> payload, std::string_view token, const ProbePacket& packet) {
  token.copy(payload.data(), kTokenBytes);
  payload[kTokenBytes] = static_cast<char>(packet.kind);
  payload[kTokenBytes + 1] = static_cast<char>(packet.ttl);
  const std::uint64_t numbers = htole64(std::uint64_t{packet.sequence} << 32U | packet.burst);
  std::memcpy(&payload[kTokenBytes + 2], &numbers, sizeof numbers);
}

inline std::optional<ProbePacket> read_packet(std::string_view payload, std::string_view token) {
  if (payload.size() < kPacketHeaderBytes || payload.substr(0, kTokenBytes) != token) return std::nullopt;
  std::uint64_t numbers = 0;
  std::memcpy(&numbers, &payload[kTokenBytes + 2], sizeof numbers);
  numbers = le64toh(numbers);
  return ProbePacket{static_cast<PacketKind>(payload[kTokenBytes]), static_cast<std::uint8_t>(payload[kTokenBytes + 1]),
                     static_cast<std::uint32_t>(numbers), static_cast<std::uint32_t>(numbers >> 32U)};
}

}  // namespace starctl::agent
