#pragma once

#include "cli/command_line.h"
#include "reports/model/run_result.h"
#include "reports/style.h"

namespace starctl {

struct OutputFlags {
  bool json = false;
  bool verbose = false;
  bool quiet = false;

  void add_to(CommandLine& command);
  TextStyle style(int fd) const;
};

bool is_terminal(int fd);

// If the results cannot be written, for example to a full disk, a pass becomes `incomplete`.
Result<Exit> print(std::string_view results, Exit status);
Result<Exit> print(const RunResult& run, const OutputFlags& output);

void print_error(std::string_view program, const Error& error);
Exit exit_for(Overall overall);

}  // namespace starctl
