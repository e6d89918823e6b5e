#pragma once

#include <cstdint>

#include "core/enum_names.h"
#include "core/text.h"

namespace starctl {

enum class Os : std::uint8_t {
#define SWITCH_OS(name, ...) name,
#include "inventory/switch_systems.inc"
#undef SWITCH_OS
};
constexpr auto enum_names(Os /*tag*/) {
  return std::to_array<std::string_view>({
#define SWITCH_OS(name, ...) #name,
#include "inventory/switch_systems.inc"
#undef SWITCH_OS
  });
}

// How starctl reaches a device. `shell` may have an API as well. `in_band` goes through a host on the same fabric.
enum class OsAccess : std::uint8_t { shell, api, in_band, never };

// What the plan needs to know about an OS. Its commands and parsers are in its SwitchOs, under devices/.
struct OsTraits {
  Os os;
  OsAccess access;
  // The pattern of port names in a generated inventory. {cage} and {lane} count from 1. {switch_lane} counts the lanes
  // of the whole switch from 0. {split} is s0, s1 and so on for a split port, and otherwise empty.
  std::string_view port_names;
  // A word in the system description that the OS sends in LLDP. An OS that has one is also recognised by its name in
  // a NetBox platform.
  std::string_view lldp_word;
};

inline constexpr std::array kOsTraits = {
#define SWITCH_OS(name, access, ...) OsTraits{Os::name, OsAccess::access, __VA_ARGS__},
#include "inventory/switch_systems.inc"
#undef SWITCH_OS
};
constexpr const OsTraits& traits_of(Os os) { return kOsTraits.at(static_cast<std::size_t>(os)); }

// The name of one part of a cage that is split into `parts`. Both `cage` and `part` count from 0.
inline std::string switch_port_name(Os os, int cage, int part = 0, int parts = 1) {
  constexpr int kLanesPerCage = 4;
  const int lane = part * kLanesPerCage / parts;
  return fmt::format(fmt::runtime(traits_of(os).port_names), fmt::arg("cage", cage + 1), fmt::arg("lane", lane + 1),
                     fmt::arg("switch_lane", cage * kLanesPerCage + lane),
                     fmt::arg("split", parts == 1 ? "" : fmt::format("s{}", part)));
}

}  // namespace starctl
