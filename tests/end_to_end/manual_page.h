#pragma once

#include <string>
#include <string_view>
#include <vector>

// Finds the examples in a page of the manual, compares them with real output, and rewrites them.
//
// An example is an indented command, or a `$ command` line in a ```console block. The lines after `$ command` are its
// standard output. HTML comments before a block, one on each line, say how to run and compare its commands:
//
//   <!-- starlab break loss leaf1:Ethernet64 -->   Run this starlab command first.
//   <!-- setup: cp plan/cables.csv found.csv -->   Run this shell command first.
//   <!-- exit: 1 -->                               The exit status. The default is 0.
//   <!-- keep: 6 2 -->                             Show the first 6 and the last 2 lines, with `...` between them.
//   <!-- measured -->                              The numbers and their units differ from run to run.
//
// Times of day, hashes and the names of run directories are never compared.
namespace starctl::manual {

// A page that contains this line is run in the default lab. The other pages contact nothing.
inline constexpr std::string_view kRunsInLab = "<!-- These examples run in the lab. -->";

struct Example {
  std::vector<std::string> lab_commands;  // without the word "starlab"
  std::vector<std::string> setup_commands;
  int exit_status = 0;
  std::size_t first_lines = std::string::npos;
  std::size_t last_lines = 0;
  bool is_measured = false;

  std::string command;
  bool shows_output = false;
  std::vector<std::string> output;
  std::size_t output_line = 0;  // the index in the page of the line after the command
};

std::vector<Example> examples_in(std::string_view page);

// The lines that the page should show for this output.
std::vector<std::string> lines_to_show(const Example& example, std::string_view output);

// Whether the page shows this output, apart from what differs from run to run.
bool shows(const Example& example, std::string_view output);

// The page with other lines as the example's output. Examples further down the page move.
std::string with_output(std::string_view page, const Example& example, const std::vector<std::string>& lines);

}  // namespace starctl::manual
