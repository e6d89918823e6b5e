#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "core/text.h"
#include "devices/isolation.h"
#include "reports/model/run_result.h"

namespace starctl {

// For the files of reports/ that write JSON.
using Json = nlohmann::ordered_json;

Json document(Overall overall);
Json finding_json(const Finding& finding);
Json verdict_json(const Verdict& verdict);
Json objection_json(const Objection& objection);
Json or_null(const std::string& text);
std::string dump(const Json& json, int indent = 2);

template <class T, class Convert>
Json list_of(const std::vector<T>& items, const Convert& convert) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(convert(item));
  return list;
}

// Adds a member to an object that is still open. A large cluster has a million items: they are written one at a
// time, a line each, never as one tree.
template <class T, class Convert>
void append_list(std::string& text, std::string_view name, const std::vector<T>& items, const Convert& convert) {
  text += fmt::format(",\n  \"{}\": [", name);
  for (const T& item : items) text.append(&item == items.data() ? "\n    " : ",\n    ").append(dump(convert(item), -1));
  text += "\n  ]";
}

// Each adds nothing where the run has none.
void add_cabling_members(const RunResult& run, Json& json);
void append_link_lists(const RunResult& run, std::string& text);
void append_measurements(const Measurements& measurements, std::string& text);

}  // namespace starctl
