#pragma once

#include "devices/switches/switch_os.h"

namespace starctl {

// NVUE changes its configuration in revisions. One is made, patched, and then taken through these states.
enum class RevisionState : std::uint8_t {
  busy,
  asks,                 // "are you sure?"
  declined,             // the answer to that was no
  awaits_confirmation,  // it is in effect, and NVUE's timer is running
  applied,
  saved,
  failed,  // it is not in effect
  other,   // it was never applied, a later one has replaced it, or NVUE no longer knows it
};

struct Revision {
  std::string name;
  RevisionState state = RevisionState::other;
  std::string reported{};  // the state, in NVUE's own word
  std::string warnings{};

  bool is_applied() const { return state == RevisionState::applied || state == RevisionState::saved; }
  std::string describe() const;
};

// Waits for any revision that is being applied. It may be from a run that timed out or was killed.
Outcome await_other_revisions(SwitchApi& api, Millis timeout);
Result<std::optional<std::string>> revision_awaiting_confirmation(SwitchApi& api);

// The configuration in a revision, as JSON without the defaults.
Result<std::string> revision_text(SwitchApi& api, const std::string& name);

// Makes a revision of the applied configuration, and returns its name.
Result<std::string> make_revision(SwitchApi& api, const std::vector<std::string>& patches);

// Waits until the revision is neither busy nor in the state `leaving`.
Result<Revision> await_revision(SwitchApi& api, const std::string& name, RevisionState leaving = RevisionState::busy);
// Sends a request that changes the revision's state, and then waits likewise.
Result<Revision> advance_revision(SwitchApi& api, const std::string& name, const std::string& request,
                                  RevisionState leaving = RevisionState::busy);

}  // namespace starctl
