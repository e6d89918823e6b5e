#pragma once

#include <nlohmann/json.hpp>

#include <limits>
#include <stdexcept>

#include "core/enum_names.h"
#include "core/escape.h"
#include "core/ip_address.h"
#include "inventory/inventory.h"

// Converts any struct that lists its `fields` to and from the JSON of a run directory. Reading throws on a bad value.
namespace starctl::json_fields {

using Json = nlohmann::ordered_json;
// An ordered object copies all that it holds each time that it grows.
using ParsedJson = nlohmann::json;

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <class T>
Json write(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return is_utf8(value) ? Json(value) : Json{{"hex", to_hex(value)}};
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (NamedEnum<T>) {
    return name_of(value);
  } else if constexpr (std::is_enum_v<T>) {
    return index_of(value);
  } else if constexpr (kIsA<T, std::chrono::duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<T, IpAddress>) {
    return to_string(value);
  } else if constexpr (kIsA<T, std::optional>) {
    return value ? write(*value) : Json();
  } else if constexpr (kIsA<T, std::vector>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else {
    Json object = Json::object();
    T::fields(value, [&](const char* name, const auto& member) {
      // Most of a sysfs capture would otherwise be empty members.
      if constexpr (requires { member.empty(); }) {
        if (member.empty()) return;
      }
      object[name] = write(member);
    });
    return object;
  }
}

template <class T>
T required(const std::optional<T>& value, const ParsedJson& json) {
  if (!value) throw std::invalid_argument("unexpected value " + json.dump());
  return *value;
}

template <class Integer>
bool can_hold(const ParsedJson& json) {
  if (json.is_number_unsigned()) return std::in_range<Integer>(json.get<std::uint64_t>());
  if (json.is_number_integer()) return std::in_range<Integer>(json.get<std::int64_t>());
  // JSON reads an overlong integer as a double, and casting that back is undefined.
  const auto number = json.get<double>();
  return number >= static_cast<double>(std::numeric_limits<Integer>::min()) &&
         number < static_cast<double>(std::numeric_limits<Integer>::max());
}

template <class T>
T number_in(const ParsedJson& json) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    if (!can_hold<T>(json)) throw std::invalid_argument(json.dump() + " is out of range");
  }
  return json.get<T>();
}

// A member that is absent keeps its default, which is how an older run opens in a newer program.
template <class T>
void read(const ParsedJson& json, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    value = json.is_object() ? from_hex(json.at("hex").get<std::string>()) : json.get<std::string>();
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = number_in<T>(json);
  } else if constexpr (NamedEnum<T>) {
    value = required(parse_enum<T>(json.get<std::string>()), json);
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(number_in<std::underlying_type_t<T>>(json));
  } else if constexpr (kIsA<T, std::chrono::duration>) {
    value = T(number_in<std::int64_t>(json));
  } else if constexpr (std::is_same_v<T, IpAddress>) {
    value = required(parse_ip_address(json.get<std::string>()), json);
  } else if constexpr (kIsA<T, std::optional>) {
    if (!json.is_null()) read(json, *(value = typename T::value_type{}));
  } else if constexpr (kIsA<T, std::vector>) {
    for (const ParsedJson& item : json) read(item, value.emplace_back());
  } else {
    if (!json.is_object()) throw std::invalid_argument("an object was expected");
    T::fields(value, [&](const char* name, auto& member) {
      if (const auto found = json.find(name); found != json.end()) read(*found, member);
    });
  }
}

}  // namespace starctl::json_fields
