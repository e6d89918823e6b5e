#pragma once

#include "devices/settings/snapshot.h"

namespace starctl::configure {

// The present state of a setting that `configure` applied (`made`). `plan_rollback` uses it to decide whether to undo.
struct PresentValue {
  std::optional<std::string> value;
  bool is_changed = false;                // the value is neither the applied one nor the one before the apply
  std::vector<std::string> dependents{};  // what the undo would remove or break
  std::string objection{};                // why the whole rollback must wait, if it must

  static PresentValue of(const Setting& made, std::optional<std::string> value);
};

// One device's rollback, while it is being planned.
struct RollbackState {
  const Snapshot& snapshot;
  const DevicePlan& now;                 // what `configure` would plan for the device now
  std::vector<const Setting*> undone{};  // the settings chosen for undoing so far, and the one being examined

  // The value in the present plan, if that plan still asks for the value that was applied.
  std::optional<PresentValue> as_planned(const Setting& made) const;
};

// Returns nothing if the setting cannot be read.
using PresentValueReader = std::function<std::optional<PresentValue>(const RollbackState& state, const Setting& made)>;

// Returns "rail0" for the setting "rail0.mtu" and the key "mtu".
std::optional<std::string> port_in(const Setting& setting, std::string_view key);

// The inverse of `shell_quote`. The journal stores only a setting's commands, so their words show what it wrote.
std::vector<std::string> shell_words_of(std::string_view command);

}  // namespace starctl::configure
