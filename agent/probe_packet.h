#pragma once

#include <endian.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "core/messages.h"

namespace starctl::agent {

enum class PacketKind : std::uint8_t { counted, ping, pong, data, receipt };

// The start of every probe's UDP payload: the run's token, then these fields, little-endian.
struct ProbePacket {
  PacketKind kind = PacketKind::counted;
  std::uint8_t ttl = 0;  // in a ping, as sent; in a pong, as the ping arrived
  std::uint32_t burst = 0;
  std::uint32_t sequence = 0;
};

constexpr std::size_t kPacketHeaderBytes = kTokenBytes + 10;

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
