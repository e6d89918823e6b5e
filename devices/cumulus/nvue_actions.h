#pragma once

#include "devices/switches/switch_os.h"

namespace starctl {

// A Cumulus switch is configured either through NVUE or through its files. NVUE's API answers in both cases, but
// applying a revision rewrites those files from NVUE's own model. So starctl uses NVUE only for settings that are in
// its applied revision, and answers no when NVUE asks whether to overwrite a file.

constexpr std::uint16_t kNvuePort = 8765;

ApiControl nvue_control();

// The revision that NVUE applied last.
class NvueConfiguration {
 public:
  // First waits for any revision that is being applied. It may be from a run that timed out or was killed.
  static Result<NvueConfiguration> read(SwitchApi& api, Millis timeout);

  explicit NvueConfiguration(FactTree applied) : applied_(std::move(applied)) {}

  // Whether NVUE has the port or the switch's traffic in or out of service. Empty if NVUE does not manage it.
  std::optional<Position> position_of(const DeviceAction& action) const;
  // Whether NVUE can make this change. It cannot restore a port that was shut over SSH, so SSH restores that port.
  bool can_move(const DeviceAction& action, Position to) const;
  std::string patch_to_move(const std::vector<DeviceAction>& actions, Position to) const;

 private:
  FactTree applied_;
};

}  // namespace starctl
