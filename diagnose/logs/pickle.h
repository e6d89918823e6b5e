#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

#include "core/result.h"

namespace starctl {

bool starts_like_a_pickle(std::string_view bytes);

// Reads a Python pickle of plain data: dictionaries, lists, tuples, text, numbers, booleans and None. A pickle that
// names a class or calls a function is refused. Dictionary entries whose key equals `skipped` are left out.
Result<nlohmann::json> read_pickle(std::string_view bytes, std::string_view skipped);

}  // namespace starctl
