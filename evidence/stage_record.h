#pragma once

#include "evidence/cluster_facts.h"
#include "evidence/json_fields.h"

namespace starctl {

// A stage defines its own record as a struct with a `kType` and `fields`, like those in record.h.

template <class T>
StageRecord stage_record(const T& record) {
  return {T::kType, json_fields::write(record).dump()};
}

template <class T>
T parse_stage_record(std::string_view json) {
  T record{};
  json_fields::read(json_fields::ParsedJson::parse(json), record);
  return record;
}

// In the order in which they were recorded.
template <class T>
std::vector<T> stage_records(const ClusterFacts& facts) {
  std::vector<T> records;
  if (const auto found = facts.stage_records.find(T::kType); found != facts.stage_records.end())
    std::ranges::transform(found->second, std::back_inserter(records), parse_stage_record<T>);
  return records;
}

}  // namespace starctl
