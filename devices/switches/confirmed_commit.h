#pragma once

#include "devices/switches/switch_os.h"

namespace starctl::configure {

enum class AttemptState : std::uint8_t { pending, confirmed, taken_back, unknown, unknown_but_kept };
constexpr auto enum_names(AttemptState /*tag*/) {
  return names("pending", "confirmed", "taken_back", "unknown", "unknown_but_kept");
}

// What a device says about an attempt to apply or undo an edit.
struct AttemptAnswer {
  AttemptState state = AttemptState::unknown;
  std::vector<std::string> remarks{};
};

// Changes that a switch holds apart from its running configuration: an NVUE revision, or an EOS session.
struct Candidate {
  std::string name;  // `prepare` gets a unique token here, and the others get the name that it returned
  std::vector<std::string> commands{};
  Millis revert_after{};
  bool has_factory_files = false;  // see DevicePlan
};

// A switch's own way to make several changes at once, and to revert them unless they are confirmed in time.
struct ConfirmedCommit {
  // Returns the configuration that is in effect, including a commit that waits for its confirmation.
  Result<std::string> (*read)(SwitchApi& api);
  // Makes the candidate, which changes nothing yet. Returns its name on the switch, or "" if nothing would change.
  Result<std::string> (*prepare)(SwitchApi& api, const Candidate& candidate);
  // Puts it into effect, and starts the switch's timer.
  Result<AttemptAnswer> (*commit)(SwitchApi& api, const Candidate& candidate);
  // Stops the timer, and then saves the configuration.
  Result<AttemptAnswer> (*confirm)(SwitchApi& api, const Candidate& candidate);
  // Reverts the commit if it is still pending, and otherwise finds out how it ended.
  Result<AttemptAnswer> (*settle)(SwitchApi& api, const Candidate& candidate);
};

// The names of two items in the snapshot of such a switch: what `read` returned, and the API's host name or address.
constexpr const char* kConfigurationItem = "configuration";
constexpr const char* kApiHostItem = "api host";

}  // namespace starctl::configure
