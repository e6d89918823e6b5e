#pragma once

#include <cstdint>
#include <string_view>

namespace starctl {

// What a line near the end of a log says about whether the job is over.
enum class ClosingLine : std::uint8_t {
  unknown,
  teardown,           // what a job prints as it ends, such as saving its model or closing NCCL
  new_work,           // something starts
  last_pass,          // an evaluation or a progress bar that is under way
  pass_done,          // its end
  error,              // the program's own complaint
  exception,          // the last line of a traceback, behind any prefix
  exception_ignored,  // Python announces one that it passes over as it exits
  shell_error,        // the shell could not run a command, or saw it die
};

// `body` is the line without its launcher's prefix.
ClosingLine classify_closing_line(std::string_view body);

// Whether the line has a word of failure that is neither denied nor a warning. Programs die in too many ways to list,
// and this is enough to doubt a line of success that came before.
bool speaks_of_a_failure(std::string_view body);

// Whether the line announces a test that runs before the job's real work.
bool mentions_a_preflight(std::string_view body);

}  // namespace starctl
