#pragma once

#include <string>
#include <string_view>

#include "core/formats/numbers.h"
#include "core/text.h"
#include "inventory/profiles/profile.h"

// The text form of each type of profile value. `read_value` and `value_text` are inverses.
namespace starctl {

template <class T>
Result<T> read_value(std::string_view text);

template <NamedEnum E>
Result<E> read_value(std::string_view text) {
  if (const auto value = parse_enum<E>(lowercase(text))) return *value;
  return Error{fmt::format("'{}' is not one of {}", text, join(all_names<E>(), ", "))};
}

template <>
inline Result<std::string> read_value(std::string_view text) {
  return std::string(text);
}

template <>
inline Result<bool> read_value(std::string_view text) {
  const std::string word = lowercase(text);
  if (word == "on" || word == "true" || word == "yes") return true;
  if (word == "off" || word == "false" || word == "no") return false;
  return Error{fmt::format("'{}' is not on or off", text)};
}

template <>
inline Result<std::uint64_t> read_value(std::string_view text) {
  if (const auto number = parse_whole_number(text)) return *number;
  return Error{fmt::format("'{}' is not a whole number", text)};
}

template <>
inline Result<double> read_value(std::string_view text) {
  if (const auto number = parse_number<double>(text); number && *number >= 0 && *number < 1e15) return *number;
  return Error{fmt::format("'{}' is not a number such as 2 or 1.5", text)};
}

template <>
inline Result<Decibels> read_value(std::string_view text) {
  return parse_decibels(text);
}

template <>
inline Result<Bytes> read_value(std::string_view text) {
  if (parse_number<double>(text)) return Error{fmt::format("'{}' needs its unit, as in 2 TiB", text)};
  return parse_bytes(text);
}

template <>
inline Result<Speed> read_value(std::string_view text) {
  // nvidia-smi's NVLink speeds, nccl-tests and storage use bytes per second.
  const auto number = trim(text.substr(0, text.size() - 4));
  auto gigabytes = text.ends_with("MB/s") || text.ends_with("GB/s") || text.ends_with("TB/s")
                       ? parse_number<double>(number)
                       : std::nullopt;
  if (gigabytes && text.ends_with("MB/s")) *gigabytes /= 1000;
  if (gigabytes && text.ends_with("TB/s")) *gigabytes *= 1000;
  return gigabytes && *gigabytes >= 1e-4 && *gigabytes < 1e6 ? from_gigabytes(*gigabytes) : parse_speed(text);
}

template <>
inline Result<Ratio> read_value(std::string_view text) {
  return parse_percentage(text);
}

template <>
inline Result<Millis> read_value(std::string_view text) {
  return parse_duration(text);
}

template <>
inline Result<Celsius> read_value(std::string_view text) {
  const auto degrees = parse_number<double>(trim(replace_all(replace_all(text, "°", ""), "C", "")));
  if (degrees && *degrees > 0 && *degrees < 1000) return Celsius{*degrees};
  return Error{fmt::format("'{}' is not a temperature such as 85 C", text)};
}

template <>
inline Result<PcieLink> read_value(std::string_view text) {
  const std::string plain = replace_all(lowercase(text), " ", "");
  const auto unit = plain.find("gt/sx");
  const auto speed = parse_number<double>(plain.substr(0, unit));
  const auto lanes = unit == std::string::npos ? std::nullopt : parse_number<int>(plain.substr(unit + 5));
  if (speed && lanes && *speed > 0 && *speed < 1000 && *lanes > 0) return PcieLink{*speed, *lanes};
  return Error{fmt::format("'{}' is not a link such as 32 GT/s x16", text)};
}

inline std::string value_text(bool on) { return on ? "on" : "off"; }
inline std::string value_text(std::uint64_t number) { return fmt::to_string(number); }
inline std::string value_text(double number) { return fmt::to_string(number); }
inline std::string value_text(Decibels margin) { return value_text(margin.value); }
inline std::string value_text(Bytes size) {
  return size.count % (1U << 30U) == 0 ? fmt::format("{} GiB", size.count >> 30U) : fmt::format("{} B", size.count);
}
inline std::string value_text(Speed speed) { return to_string(speed); }
inline std::string value_text(Ratio ratio) { return decimal(ratio.value * 100, 9) + "%"; }
inline std::string value_text(Celsius temperature) { return to_string(temperature); }
inline std::string value_text(PcieLink link) { return to_string(link); }

inline std::string value_text(Millis duration) {
  constexpr std::int64_t kHour = 3'600'000;
  return duration.count() % kHour == 0 ? fmt::format("{}h", duration.count() / kHour)
                                       : fmt::format("{}ms", duration.count());
}

template <NamedEnum E>
std::string value_text(E value) {
  return std::string(name_of(value));
}

}  // namespace starctl
