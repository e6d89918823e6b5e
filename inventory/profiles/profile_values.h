#pragma once

#include <string>
#include <string_view>

#include "core/text.h"
#include "inventory/profiles/profile.h"

// The text form of each type of profile value. `read_value` and `spell` are inverses.
namespace starctl {

template <class T>
Result<T> read_value(std::string_view text);

template <NamedEnum E>
Result<E> read_value(std::string_view text) {
  if (const auto value = parse_enum<E>(lowercase(text))) return *value;
  return Error{fmt::format("'{}' is not one of {}", text, join(all_names<E>(), ", "))};
}

template <>
Result<std::string> read_value(std::string_view text);
template <>
Result<bool> read_value(std::string_view text);
template <>
Result<std::uint64_t> read_value(std::string_view text);
template <>
Result<Bytes> read_value(std::string_view text);
template <>
Result<Speed> read_value(std::string_view text);
template <>
Result<Ratio> read_value(std::string_view text);
template <>
Result<Millis> read_value(std::string_view text);
template <>
Result<Celsius> read_value(std::string_view text);
template <>
Result<PcieLink> read_value(std::string_view text);

Result<CounterLimit> read_entry(const std::string& key, std::string_view text, const CounterLimit& /*tag*/);
Result<NamedSlot> read_entry(const std::string& key, std::string_view text, const NamedSlot& /*tag*/);

std::string spell(bool on);
std::string spell(std::uint64_t number);
std::string spell(Bytes size);
std::string spell(Speed speed);
std::string spell(Ratio ratio);
std::string spell(Millis duration);
std::string spell(Celsius temperature);
std::string spell(PcieLink link);
template <NamedEnum E>
std::string spell(E value) {
  return std::string(name_of(value));
}

}  // namespace starctl
