#include "inventory/profiles/profile_values.h"

#include "core/formats/yaml_tree.h"

namespace starctl {

template <>
Result<std::string> read_value(std::string_view text) {
  return std::string(text);
}

template <>
Result<bool> read_value(std::string_view text) {
  const std::string word = lowercase(text);
  if (word == "on" || word == "true" || word == "yes") return true;
  if (word == "off" || word == "false" || word == "no") return false;
  return Error{concat("'", text, "' is not on or off")};
}

template <>
Result<std::uint64_t> read_value(std::string_view text) {
  if (const auto number = parse_number<std::uint64_t>(text)) return *number;
  return Error{concat("'", text, "' is not a whole number")};
}

template <>
Result<Bytes> read_value(std::string_view text) {
  if (parse_number<double>(text)) return Error{concat("'", text, "' needs its unit, as in 2 TiB")};
  return parse_bytes(text);
}

template <>
Result<Speed> read_value(std::string_view text) {
  // nvidia-smi counts NVLink in bytes. So do nccl-tests, and storage.
  if (const auto megabytes =
          text.ends_with("MB/s") ? parse_number<std::uint32_t>(trim(text.substr(0, text.size() - 4))) : std::nullopt;
      megabytes > 0U)
    return Speed{8 * std::uint64_t{*megabytes}};

  const auto gigabytes =
      text.ends_with("GB/s") ? parse_number<double>(trim(text.substr(0, text.size() - 4))) : std::nullopt;
  return gigabytes && *gigabytes > 0 && *gigabytes < 1e6 ? from_gigabytes(*gigabytes) : parse_speed(text);
}

template <>
Result<Ratio> read_value(std::string_view text) {
  return parse_percentage(text);
}

template <>
Result<Millis> read_value(std::string_view text) {
  return parse_duration(text);
}

template <>
Result<Celsius> read_value(std::string_view text) {
  const auto degrees = parse_number<double>(trim(replace_all(replace_all(text, "°", ""), "C", "")));
  if (degrees && *degrees > 0 && *degrees < 1000) return Celsius{*degrees};
  return Error{concat("'", text, "' is not a temperature such as 85 C")};
}

template <>
Result<PcieLink> read_value(std::string_view text) {
  const std::string plain = replace_all(lowercase(text), " ", "");
  const auto unit = plain.find("gt/sx");
  const auto speed = parse_number<double>(plain.substr(0, unit));
  const auto lanes = unit == std::string::npos ? std::nullopt : parse_number<int>(plain.substr(unit + 5));
  if (speed && lanes && *speed > 0 && *speed < 1000 && *lanes > 0) return PcieLink{*speed, *lanes};
  return Error{concat("'", text, "' is not a link such as 32 GT/s x16")};
}

Result<CounterLimit> read_entry(const std::string& key, std::string_view text, const CounterLimit& /*tag*/) {
  if (text == "0") return CounterLimit{key, 0};
  const auto parts = split(text, '/');
  const auto count = parse_number<double>(trim(parts.front()));
  const auto period = parse_duration(concat('1', trim(parts.back())));
  if (parts.size() != 2 || !count || !period || !(*count >= 0 && *count < 1e12))
    return Error{concat("'", text, "' is not a rate such as 10/s, 5/min or 120/h")};
  return CounterLimit{key, *count * 3600e3 / static_cast<double>(period->count())};
}

Result<NamedSlot> read_entry(const std::string& key, std::string_view text, const NamedSlot& /*tag*/) {
  const auto address = parse_pci_address(text);
  if (!address) return Error{concat("'", text, "' is not a PCI address such as 0000:1a:00.0")};
  return NamedSlot{key, *address};
}

std::string spell(const std::string& text) { return yaml_scalar(text); }
std::string spell(bool on) { return on ? "on" : "off"; }
std::string spell(std::uint64_t number) { return concat(number); }
std::string spell(Bytes size) {
  return size.count % (1U << 30U) == 0 ? concat(size.count >> 30U, " GiB") : concat(size.count, " B");
}
std::string spell(Speed speed) { return to_string(speed); }
std::string spell(Ratio ratio) { return decimal(ratio.value * 100, 9) + "%"; }
std::string spell(Celsius temperature) { return to_string(temperature); }
std::string spell(PcieLink link) { return to_string(link); }
std::string spell(const CounterLimit& limit) {
  return concat(spell(limit.counter), ": ", decimal(limit.per_hour, 6), "/h");
}
std::string spell(const NamedSlot& slot) { return concat(spell(slot.name), ": '", slot.pci_address, "'"); }

std::string spell(Millis duration) {
  constexpr std::int64_t kHour = 3'600'000;
  return duration.count() % kHour == 0 ? concat(duration.count() / kHour, 'h') : concat(duration.count(), "ms");
}

}  // namespace starctl
