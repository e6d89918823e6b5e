#include "devices/settings/hostname.h"

#include <algorithm>
#include <cctype>

#include "core/text.h"

namespace starctl::configure {

std::optional<std::string> planned_hostname(const Device& device) {
  constexpr std::size_t kLongest = 63;
  const std::string name = device.name.substr(0, device.name.find('.'));
  const bool is_valid =
      !name.empty() && name.size() <= kLongest && !is_digit(name.front()) &&
      std::ranges::all_of(name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '-'; });
  return device.asn && is_valid ? std::optional(name) : std::nullopt;
}

}  // namespace starctl::configure
