#include "evidence/record_json.h"

#include <nlohmann/json.hpp>

#include "core/text.h"
#include "evidence/json_fields.h"

namespace starctl {
namespace {

using namespace json_fields;

// Limits the number of JSON values, because three characters of text can take 100 bytes or more in memory.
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

// Run format 5 stored only the command's name.
RunPurpose purpose_in_format_5(const std::string& command) {
  return {.is_validation = command == "validate",
          .gives_verdict = command == "diagnose",
          .needs_measurement = command.starts_with("probe-"),
          .lists_links = command == "probe-links",
          .only_tests_bit_errors = command == "probe-prbs"};
}

template <class... Types>
bool read_record(const ParsedJson& json, const std::string& type, std::variant<Types...>& record) {
  const auto read_as = [&]<class Type>() {
    if constexpr (requires { Type::kType; }) {
      if (type == Type::kType) read(json, record.template emplace<Type>());
      return type == Type::kType;
    }
    return false;
  };
  return (read_as.template operator()<Types>() || ...);
}

}  // namespace

std::string record_to_json(const Record& record, RecordTime time) {
  Json json{{"type", ""}, {"time_ms", std::chrono::duration_cast<Millis>(time.time_since_epoch()).count()}};
  std::visit(Overloaded{[&](const StageRecord& own) {
                          json.update(Json::parse(own.json));
                          json["type"] = own.type;
                        },
                        [&](const auto& body) {
                          json.update(write(body));
                          json["type"] = body.kType;
                        }},
             record);
  return json.dump() + "\n";
}

Result<Record> record_from_json(std::string_view line, const StageRecordTypes& stage_types) {
  try {
    const ParsedJson json = parse_within_limit(line);
    const auto type = json.at("type").get<std::string>();
    Record record;
    if (read_record(json, type, record)) return record;
    if (const auto own = stage_types.find(type); own != stage_types.end()) {
      own->second(line);
      return Record(StageRecord{type, std::string(line)});
    }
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
    if (!json.contains("purpose")) manifest.purpose = purpose_in_format_5(manifest.command);
    return manifest;
  } catch (const std::exception& failure) {
    return Error{fmt::format("it is damaged: {}", failure.what())};
  }
}

}  // namespace starctl
