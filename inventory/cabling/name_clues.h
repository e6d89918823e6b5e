#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "inventory/cabling/import_account.h"
#include "inventory/inventory.h"

// What the name of a device or port says about it.
namespace starctl {

// The runs of letters in a name: "x3001-PDU0" has x and pdu.
class NameWords {
 public:
  explicit NameWords(std::string_view name);

  // Chinese has no spaces, so a word that is not ASCII may be anywhere in the name.
  bool has(Keys words) const;
  bool has_ending(std::string_view ending) const;
  std::string_view text() const { return trim(spaced_); }

 private:
  std::string spaced_;  // in lower case, with a space around each word
};

// The name with # for each number: "swp#s#" for swp12s0.
std::string name_pattern(std::string_view name);

enum class PortStyle : std::uint8_t {
  unknown,
  host,
  infiniband_host,
  numbered,           // 17
  infiniband_switch,  // L01/U1/P5 on a director, or sw1p2
  switch_lane,        // Ethernet8
  swp,
  cage_and_lane,  // Ethernet3/1
  other_switch
};

PortStyle style_of(std::string_view port);
constexpr bool is_ethernet_switch_style(PortStyle style) {
  using enum PortStyle;
  return style == switch_lane || style == swp || style == cage_and_lane || style == other_switch;
}

// A port that only a host's fast adapter has, such as ens1, rail0 or mlx5_0.
bool is_adapter_port(std::string_view port);
// No cable for power, a console or a BMC is this fast.
constexpr Speed kSlowestFabricLink{25'000};

bool has_digit(std::string_view name);

// Guesses from a name such as r1-spine2, or from a role in NetBox or a DOT file.
std::optional<Role> role_in(std::string_view words);
bool names_a_switch(std::string_view name);
bool names_a_host(std::string_view name);
bool names_a_panel(std::string_view name);

// Each returns why a cable with such a port, device, or type or network is not part of a fabric.
std::optional<Aside> purpose_of_port(std::string_view port);
std::optional<Aside> purpose_of_device(std::string_view name);
std::optional<Aside> purpose_of_kind(std::string_view kind);

// The OS that a platform or image such as "cumulus-vx-5.11" names.
std::optional<Os> os_in(std::string_view platform);

}  // namespace starctl
