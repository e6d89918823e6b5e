#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/result.h"

namespace starctl {

using Nanos = std::chrono::nanoseconds;
using Micros = std::chrono::microseconds;
using Millis = std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

struct Speed {
  std::uint64_t megabits = 0;  // per second
  auto operator<=>(const Speed&) const = default;

  double bits_a_second() const { return 1e6 * static_cast<double>(megabits); }
  double bytes_a_second() const { return bits_a_second() / 8; }
};

struct Bytes {
  std::uint64_t count = 0;
  auto operator<=>(const Bytes&) const = default;
};

// A fraction from 0 to 1.
struct Ratio {
  double value = 0;
  auto operator<=>(const Ratio&) const = default;
};

struct Celsius {
  double degrees = 0;
  auto operator<=>(const Celsius&) const = default;
};

// Bit error rate.
struct Ber {
  double value = 0;
  auto operator<=>(const Ber&) const = default;
};

struct Decibels {
  double value = 0;
  auto operator<=>(const Decibels&) const = default;
};

enum class Guid : std::uint64_t {};

struct PcieLink {
  double gigatransfers = 0;  // per second and lane; 0 if unknown
  int lanes = 0;
  bool operator==(const PcieLink&) const = default;
};

Speed from_gigabytes(double a_second);  // from GB/s

// What follows the number that the text starts with. The number has no sign, and may have decimals and an exponent.
std::string_view unit_of(std::string_view text);

Result<Millis> parse_duration(std::string_view text);  // 500ms, 30s, 2m, 1h; a bare number is seconds
Result<Speed> parse_speed(std::string_view text);      // 400G, 400 Gb/s, 100GbE, 25000M, NDR
Result<Bytes> parse_bytes(std::string_view text);      // 4096, 64K, 1MiB
Result<Ratio> parse_percentage(std::string_view text);
Result<Ber> parse_ber(std::string_view text);            // 1e-12
Result<Decibels> parse_decibels(std::string_view text);  // 2.5dB
std::optional<Guid> parse_guid(std::string_view text);   // 0x2c5eab0300b87b40, or 2c5e:ab03:00b8:7b40

std::string to_string(Millis duration);
std::string to_string(Speed speed);
std::string to_string(Bytes size);
std::string to_string(Ratio ratio);
std::string to_string(Celsius temperature);
std::string to_string(PcieLink link);
std::string to_string(Ber rate);
std::string to_string(Decibels loss);
std::string to_string(Guid guid);

// Formats with at most `places` decimals, without trailing zeros.
std::string decimal(double value, int places);

// "1B:00.0", "00000000:1B:00.0" or the kernel log's "0000:1b:00", as "0000:1b:00.0".
std::optional<std::string> parse_pci_address(std::string_view text);

}  // namespace starctl
