#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace starctl {

// Matches the different spellings of a device or port that sheets, the device itself and its neighbours use.

// Finds a name in any letter case, with or without its domain.
class NameIndex {
 public:
  void add(std::string_view name, std::size_t id);
  // Returns nothing if no name or several names match.
  std::optional<std::size_t> find(std::string_view name) const;
  std::vector<std::size_t> candidates(std::string_view name) const;

 private:
  std::unordered_multimap<std::string, std::size_t> whole_;
  std::unordered_multimap<std::string, std::size_t> shortened_;  // with trailing domain labels removed
};

// "ibp11s0" from "gpu01 ibp11s0".
std::string_view without_device(std::string_view port, std::string_view device);

// Equal for the spellings of one port: Eth1/1 and Ethernet1/1, or Port 21 and 21.
std::string port_key(std::string_view port);

// Like port_key, but eth4 also equals Ethernet4. These differ on devices, but sheets abbreviate the one to the other.
std::string loose_port_key(std::string_view port);
// Only valid for the ports of switches.
bool is_management_port(std::string_view port);

struct PortSpellings {
  std::string_view name;
  std::span<const std::string> aliases{};
};

enum class FirstBy : std::uint8_t { most_matches, alias };

// For each wanted name, returns the index of the port that it means. One port's alias may be another port's name, so
// one interpretation (names or aliases) is tried for all of them before the next.
std::vector<std::optional<std::size_t>> match_ports(const std::vector<std::string_view>& wanted,
                                                    const std::vector<PortSpellings>& ports,
                                                    FirstBy order = FirstBy::most_matches);

}  // namespace starctl
