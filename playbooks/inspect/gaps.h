#pragma once

#include <span>

#include "playbooks/inspect/paste.h"

namespace starctl {

using ReadAs = std::optional<PastedOutput> (*)(std::string_view kind, std::string_view text);

// Records the commands that failed in one output, and the text that no reader used. `read` is what was recognised.
void note_gaps(std::string_view output, std::span<const PastedOutput> read, ReadAs read_as, PastedHost& host);

}  // namespace starctl
