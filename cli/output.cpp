#include "cli/output.h"

#include "core/escape.h"
#include "core/os/fd.h"
#include "core/os/files.h"
#include "reports/json.h"
#include "reports/text.h"

namespace starctl {

void OutputFlags::add_to(CommandLine& command) {
  command.group("Output");
  command.flag("--json", json, "Print one JSON document");
  command.flag("-v,--verbose", verbose, "Also show passed checks, and print the log; -vv logs more");
  command.flag("-q,--quiet", quiet, "Show only problems, and no progress");
}

TextStyle OutputFlags::style(int fd) const {
  return {is_terminal(fd) && environment_value("NO_COLOR").empty(), verbose, quiet && !verbose};
}

bool is_terminal(int fd) { return isatty(fd) != 0 && environment_value("TERM") != "dumb"; }

Result<Exit> print(std::string_view results, Exit status) {
  if (write_all(STDOUT_FILENO, results) || errno == EPIPE) return status;
  print_error("starctl", {"cannot write the results: " + errno_text(errno)});
  return status == Exit::passed ? Exit::incomplete : status;
}

Result<Exit> print(const RunResult& run, const OutputFlags& output) {
  return print(output.json ? run_as_json(run) : run_as_text(run, output.style(STDOUT_FILENO)), exit_for(run.overall));
}

void print_error(std::string_view program, const Error& error) {
  std::string text;
  for (const auto line : split_lines(error.message)) text += fmt::format("{}: {}\n", program, printable(line));
  if (!error.remedy.empty()) text += printable(error.remedy) + "\n";
  write_all(STDERR_FILENO, text);
}

Exit exit_for(Overall overall) {
  if (overall == Overall::pass) return Exit::passed;
  if (overall == Overall::fail) return Exit::fault;
  if (overall == Overall::refused) return Exit::refused;
  return Exit::incomplete;
}

}  // namespace starctl
