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

// Like port_key, but eth4 also equals Ethernet4. On a device they are different ports, but sheets use eth for Ethernet.
std::string loose_port_key(std::string_view port);
// Use this only for a switch's ports: on a host, eth0 may be a fabric port.
bool is_management_port(std::string_view port);
// SONiC has both Ethernet0 and the management port eth0. A sheet that writes Eth4 for Ethernet4 means the first by
// Eth0.
bool is_short_for_ethernet0(std::string_view port, const std::vector<std::string_view>& all_ports);

struct PortSpellings {
  std::string_view name;
  std::span<const std::string> aliases{};
};

enum class FirstBy : std::uint8_t { most_matches, alias };

// For each wanted name, returns its index in `ports`. One port's alias may be another port's name. So `order` chooses
// whether names or aliases come first for the whole list: whichever matches more, or always the aliases.
std::vector<std::optional<std::size_t>> match_ports(const std::vector<std::string_view>& wanted,
                                                    const std::vector<PortSpellings>& ports,
                                                    FirstBy order = FirstBy::most_matches);

}  // namespace starctl
