#pragma once

#include <optional>
#include <string_view>

#include "inventory/profiles/profile.h"

// Picks one value out of the words around it.
namespace starctl {

// The number that a value starts with, as in "29 C" or "16x".
std::optional<double> leading_number(std::string_view text);
Count leading_count(std::string_view text);
std::optional<Celsius> leading_celsius(std::string_view text);

// What follows the first `marker`; blank where there is none.
std::string_view text_after(std::string_view text, std::string_view marker);
std::string_view text_between(std::string_view text, std::string_view open, std::string_view close);

}  // namespace starctl
