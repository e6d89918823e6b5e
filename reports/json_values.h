#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "evidence/run_result.h"

namespace starctl {

// For the files of reports/ that write JSON.
using Json = nlohmann::ordered_json;

Json document(Overall overall);
Json or_null(const std::string& text);
std::string dump(const Json& json, int indent = 2);

template <class T, class Convert>
Json list_of(const std::vector<T>& items, const Convert& convert) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(convert(item));
  return list;
}

// Its cabling, links and grades, where it has them.
void add_fabric_members(const RunResult& run, Json& json);

}  // namespace starctl
