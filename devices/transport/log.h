#pragma once

#include <memory>
#include <string>

namespace starctl {

// Sets up spdlog's default logger. Code that does I/O then calls spdlog directly: `warn` for failures, `info` for
// connections and changes, and `debug` for commands and requests. Secrets are redacted and control characters are
// escaped in every line, so callers may log a device's output.

// Chooses what stderr shows: nothing for 0, `info` and above for 1 (-v), and everything for 2 (-vv).
void set_log_verbosity(std::size_t verbosity);

// Later lines show kRedacted in place of this text.
void hide_from_log(const std::string& secret);

// Writes the most recent lines to the file, and then every new line until the returned handle is destroyed.
// A log that cannot be written is not an error.
[[nodiscard]] std::shared_ptr<void> keep_log_in(const std::string& path);

}  // namespace starctl
