#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace starctl {

// One device or port is spelt in many ways: by a sheet, by itself and by its neighbours.

// Finds a name in any letter case, with or without its domain.
class NameIndex {
 public:
  void add(std::string_view name, std::size_t id);
  // Empty where there is none, or more than one.
  std::optional<std::size_t> find(std::string_view name) const;
  std::vector<std::size_t> candidates(std::string_view name) const;

 private:
  std::unordered_multimap<std::string, std::size_t> whole_;
  std::unordered_multimap<std::string, std::size_t> shortened_;  // less one or more of their last labels
};

// "ibp11s0" from "gpu01 ibp11s0".
std::string_view without_device(std::string_view port, std::string_view device);

// Equal for the spellings of one port: Eth1/1 and Ethernet1/1, or Port 21 and 21.
std::string port_key(std::string_view port);

// Linux's eth4 is not SONiC's Ethernet4, but a sheet may write either so.
std::string loose_port_key(std::string_view port);
// Of a switch.
bool is_management_port(std::string_view port);

struct PortSpellings {
  std::string_view name;
  std::span<const std::string> aliases{};
};

enum class FirstBy : std::uint8_t { most_matches, alias };

// For each wanted name, which of one device's ports it means. One port's alias may be another's name, so all are
// read the same way first.
std::vector<std::optional<std::size_t>> match_ports(const std::vector<std::string_view>& wanted,
                                                    const std::vector<PortSpellings>& ports,
                                                    FirstBy order = FirstBy::most_matches);

}  // namespace starctl
