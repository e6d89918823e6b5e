#include "evidence/record_json.h"

#include <nlohmann/json.hpp>

#include <limits>
#include <utility>

#include "core/escape.h"
#include "core/text.h"

namespace starctl {
namespace {

using Json = nlohmann::ordered_json;
// An ordered object copies all that it holds each time that it grows.
using ParsedJson = nlohmann::json;

template <class T, template <class...> class Template>
constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIsA<Template<Arguments...>, Template> = true;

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

// A value of three letters in the text takes a hundred bytes or more in memory.
ParsedJson parse_within_limit(std::string_view text) {
  constexpr std::size_t kMostValues = 8'000'000;
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; text.size() > kMostValues && at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    if (letter == '\\') ++at;
    if (!in_string && (letter == ',' || letter == '[' || letter == '{')) ++values;
  }
  if (values > kMostValues) throw std::invalid_argument("it is over the limit of " + counted(kMostValues, "value"));
  return ParsedJson::parse(text);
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

template <class... Types>
bool read_record(const ParsedJson& json, const std::string& type, std::variant<Types...>& record) {
  return ((type == Types::kType && (read(json, record.template emplace<Types>()), true)) || ...);
}

}  // namespace

std::string record_to_json(const Record& record, RecordTime time) {
  return std::visit(
      [&](const auto& body) {
        Json json{{"type", body.kType},
                  {"time_ms", std::chrono::duration_cast<Millis>(time.time_since_epoch()).count()}};
        json.update(write(body));
        return json.dump() + "\n";
      },
      record);
}

Result<Record> record_from_json(std::string_view line) {
  try {
    const ParsedJson json = parse_within_limit(line);
    const auto type = json.at("type").get<std::string>();
    Record record;
    if (read_record(json, type, record)) return record;
    return Error{fmt::format("a record of type '{}' needs a newer starctl", type)};
  } catch (const std::exception& failure) {
    return Error{fmt::format("a record is damaged: {}", failure.what())};
  }
}

std::string manifest_to_json(const Manifest& manifest) { return write(manifest).dump(2) + "\n"; }

Result<Manifest> manifest_from_json(std::string_view text) {
  try {
    const ParsedJson json = parse_within_limit(text);
    if (const int format = number_in<int>(json.at("format")); format > kRunFormatVersion) {
      return Error{
          fmt::format("run format {} needs a newer starctl; this one reads format {}", format, kRunFormatVersion)};
    }
    Manifest manifest;
    read(json, manifest);
    return manifest;
  } catch (const std::exception& failure) {
    return Error{fmt::format("it is damaged: {}", failure.what())};
  }
}

}  // namespace starctl
