#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

#include "core/result.h"

namespace starctl {

bool starts_like_a_pickle(std::string_view bytes);

// Python's pickle, as plain data: dictionaries, lists, tuples, text, numbers, booleans and None. Whatever would name a
// class or call a function is refused. Members of dictionaries that are named `skipped` are left out.
Result<nlohmann::json> read_pickle(std::string_view bytes, std::string_view skipped);

}  // namespace starctl
