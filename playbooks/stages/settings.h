#pragma once

#include "core/protocol/load_messages.h"
#include "inventory/profiles/profile_values.h"
#include "playbooks/judge/stage.h"

namespace starctl {

// How each type of a stage's settings is read from a playbook, and spelled in one.
namespace stage_settings {

template <class T>
void read(const YamlSection& entry, const char* key, T& value) {
  value = entry.parsed<T>(key, read_value<T>).value_or(value);
}
template <NamedEnum E>
void read(const YamlSection& entry, const char* key, E& value) {
  value = entry.choice<E>(key).value_or(value);
}
void read(const YamlSection& entry, const char* key, std::optional<Millis>& value);
void read(const YamlSection& entry, const char* key, Ber& value);
void read(const YamlSection& entry, const char* key, Decibels& value);
void read(const YamlSection& entry, const char* key, Celsius& value);
void read(const YamlSection& entry, const char* key, std::string& value);
void read(const YamlSection& entry, const char* key, std::vector<std::string>& values);
void read(const YamlSection& entry, const char* key, std::vector<Bytes>& sizes);

// The items of a YAML list, or of text with commas.
std::vector<std::string> list_items(const YamlSection& entry, const char* key);

template <NamedEnum E>
void read(const YamlSection& entry, const char* key, std::vector<E>& values) {
  values.clear();
  for (const auto& word : list_items(entry, key)) {
    const auto value = parse_enum<E>(word);
    if (!value) entry.complain(key, fmt::format("{}: '{}' is not one of {}", key, word, join(all_names<E>(), ", ")));
    if (value && std::ranges::count(values, *value) == 0) values.push_back(*value);
  }
}

// Empty for a setting that is left to its default.
template <class T>
std::string text_of(const T& value) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
    return fmt::to_string(value);
  else
    return value_text(value);
}
inline std::string text_of(Ber rate) { return fmt::to_string(rate.value); }
inline std::string text_of(Decibels loss) { return fmt::format("{:f}dB", loss.value); }
inline std::string text_of(Celsius temperature) { return decimal(temperature.degrees, 0); }
inline std::string text_of(Bytes size) { return fmt::to_string(size.count); }
inline std::string text_of(const std::string& text) { return text; }
template <class T>
std::string text_of(const std::optional<T>& value) {
  return value ? text_of(*value) : "";
}

template <class T>
void write(YAML::Emitter& out, const char* key, const T& value) {
  if (const std::string text = text_of(value); !text.empty()) emit_entry(out, key, text);
}
template <class T>
void write(YAML::Emitter& out, const char* key, const std::vector<T>& values) {
  std::vector<std::string> words(values.size());
  std::ranges::transform(values, words.begin(), [](const T& value) { return text_of(value); });
  if (!words.empty()) emit_list(out, key, words);
}

}  // namespace stage_settings

template <class T>
StageSetting setting(const char* key, T& member) {
  return {key,
          [key, &member](const YamlSection& entry) {
            if (entry.find(key) != nullptr) stage_settings::read(entry, key, member);
          },
          [key, &member](YAML::Emitter& out) { stage_settings::write(out, key, member); }};
}

// NCCL is an engine, so it is not among the transports that the built-in engine can be given.
inline StageSetting carrier_setting(DataTransport& carrier) {
  return {"carrier",
          [&carrier](const YamlSection& entry) {
            carrier = entry.choice<DataTransport>("carrier", {"auto", "verbs", "tcp", "steered"}).value_or(carrier);
          },
          setting("carrier", carrier).write};
}

// A whole number from `least` to `most`, or an optional one.
template <class T>
StageSetting setting(const char* key, T& member, std::uint32_t least, std::uint32_t most) {
  return {key,
          [=, &member](const YamlSection& entry) {
            if (const auto number = entry.number(key, least, most)) member = *number;
          },
          [key, &member](YAML::Emitter& out) { stage_settings::write(out, key, member); }};
}

}  // namespace starctl
