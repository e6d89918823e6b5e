#include "inventory/switch_systems.h"

#include "core/text.h"

namespace starctl {

std::string switch_port_name(Os os, int cage, int part, int parts) {
  constexpr int kLanesPerCage = 4;
  const int lane = part * kLanesPerCage / parts;
  return fmt::format(fmt::runtime(traits_of(os).port_names), fmt::arg("cage", cage + 1), fmt::arg("lane", lane + 1),
                     fmt::arg("switch_lane", cage * kLanesPerCage + lane),
                     fmt::arg("split", parts == 1 ? "" : fmt::format("s{}", part)));
}

}  // namespace starctl
