#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/text.h"
#include "devices/isolation.h"
#include "reports/model/run_result.h"

namespace starctl {

// Helpers for the files in reports/ that write JSON.
using Json = nlohmann::ordered_json;

Json document(Overall overall);  // the members that start every document: `version` and `result`
std::string document_text(Overall overall, const Json& members);
Json finding_json(const Finding& finding);
Json verdict_json(const Verdict& verdict);
Json objection_json(const Objection& objection);
Json or_null(const std::string& text);
std::string dump(const Json& json, int indent = 2);

template <class T, class Convert = std::identity>
Json optional_json(const std::optional<T>& value, const Convert& convert = {}) {
  return value ? Json(convert(*value)) : Json();
}

template <class T, class Convert>
Json list_of(const std::vector<T>& items, const Convert& convert) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(convert(item));
  return list;
}

// Appends a list to the text of an unclosed object. A large cluster has a million items, so they are written one per
// line and never held as one JSON tree.
template <class T, class Convert>
void append_list(std::string& text, std::string_view name, const std::vector<T>& items, const Convert& convert) {
  text += fmt::format(",\n  \"{}\": [", name);
  for (const T& item : items) text.append(&item == items.data() ? "\n    " : ",\n    ").append(dump(convert(item), -1));
  text += "\n  ]";
}

void add_cabling(const CablingDiff& diff, Json& json);
// These add a run's lists of links and of measurements with append_list. Empty lists are left out.
void append_link_lists(const RunResult& run, std::string& text);
void append_measurements(const Measurements& measurements, std::string& text);

}  // namespace starctl
