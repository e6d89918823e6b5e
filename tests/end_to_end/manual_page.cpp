#include "tests/end_to_end/manual_page.h"

#include <re2/re2.h>

#include <stdexcept>

#include "core/text.h"

namespace starctl::manual {
namespace {

constexpr std::string_view kOmitted = "...";

std::vector<std::string> lines_of(std::string_view text) {
  if (text.empty()) return {};
  if (text.ends_with('\n')) text.remove_suffix(1);
  const auto lines = split(text, '\n');
  return {lines.begin(), lines.end()};
}

void read_comment(const std::string& line, Example& example) {
  std::string text;
  if (RE2::FullMatch(line, "<!-- starlab (.+) -->", &text)) {
    example.lab_commands.push_back(text);
  } else if (RE2::FullMatch(line, "<!-- setup: (.+) -->", &text)) {
    example.setup_commands.push_back(text);
  } else if (line == "<!-- measured -->") {
    example.is_measured = true;
  } else if (line != kRunsInLab && !RE2::FullMatch(line, R"(<!-- exit: (\d+) -->)", &example.exit_status) &&
             !RE2::FullMatch(line, R"(<!-- keep: (\d+) -->)", &example.first_lines) &&
             !RE2::FullMatch(line, R"(<!-- keep: (\d+) (\d+) -->)", &example.first_lines, &example.last_lines)) {
    throw std::runtime_error("unknown comment in the manual: " + line);
  }
}

// The starctl command on an indented line, or in the last cell of a table's row if it writes a file.
std::optional<std::string> plain_command(std::string_view line) {
  auto command = trim(line.substr(0, line.find("  #")));
  if (line.starts_with("| ") && line.ends_with("` |") && contains(line, "`starctl ") && contains(line, " -o ")) {
    command = line.substr(line.find("`starctl ") + 1);
    command = command.substr(0, command.find('`'));
  } else if (!line.starts_with("    ") || contains(line, "starlab")) {
    return std::nullopt;
  }
  if (!command.starts_with("starctl ") && !contains(command, " starctl ")) return std::nullopt;
  return std::string(command);
}

// Replaces what differs from run to run with fixed words.
std::vector<std::string> comparable(std::vector<std::string> lines, const Example& example) {
  static const RE2 run_name(R"(\d{4}-\d\d-\d\dT\d{6}Z(-[a-z-]+)-[0-9a-f]{4}\b)");
  static const RE2 time(R"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?)");
  static const RE2 hash(R"(\b[0-9a-f]{64}\b|SHA256:\S+)");
  // Only a number that starts a word, so that gpu01 and Ethernet64 are still compared.
  static const RE2 number(R"((^|[ (])\d+([,.]\d+)*(e-?\d+)?( ([nuµm]?s|[kMG]?(B|b|bit)/s)\b)?)");
  static const RE2 padding(" +");
  // Where the output is shortened, the number of omitted lines may differ too, down to none.
  if (example.first_lines != std::string::npos) std::erase(lines, kOmitted);
  for (std::string& line : lines) {
    RE2::GlobalReplace(&line, run_name, "RUN\\1");
    RE2::GlobalReplace(&line, time, "TIME");
    RE2::GlobalReplace(&line, hash, "HASH");
    if (!example.is_measured) continue;
    RE2::GlobalReplace(&line, number, "\\1N");
    RE2::GlobalReplace(&line, padding, " ");
  }
  return lines;
}

}  // namespace

std::vector<Example> examples_in(std::string_view page) {
  std::vector<Example> examples;
  Example next;
  std::string fence;  // the line that opened the block; empty outside a block
  bool block_has_command = false;
  const auto lines = lines_of(page);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string& line = lines[i];
    if (line.starts_with("```")) {
      if (!fence.empty()) next = {};
      fence = fence.empty() ? line : "";
      block_has_command = false;
    } else if (fence == "```console" && line.starts_with("$ ")) {
      next.command = line.substr(2);
      next.shows_output = true;
      next.output_line = i + 1;
      examples.push_back(next);
      next.lab_commands.clear();
      next.setup_commands.clear();
      block_has_command = true;
    } else if (fence == "```console") {
      if (!block_has_command) throw std::runtime_error("a console block must start with a command: " + line);
      examples.back().output.push_back(line);
    } else if (!fence.empty()) {
      continue;
    } else if (line.starts_with("<!--")) {
      read_comment(line, next);
    } else if (const auto command = plain_command(line)) {
      examples.push_back({.command = *command});
    }
  }
  return examples;
}

std::vector<std::string> lines_to_show(const Example& example, std::string_view output) {
  auto lines = lines_of(output);
  if (lines.size() > example.first_lines && lines.size() - example.first_lines > example.last_lines) {
    const auto gap = lines.erase(lines.begin() + static_cast<std::ptrdiff_t>(example.first_lines),
                                 lines.end() - static_cast<std::ptrdiff_t>(example.last_lines));
    lines.emplace(gap, kOmitted);
  }
  return lines;
}

bool shows(const Example& example, std::string_view output) {
  return comparable(example.output, example) == comparable(lines_to_show(example, output), example);
}

std::string with_output(std::string_view page, const Example& example, const std::vector<std::string>& lines) {
  auto all = lines_of(page);
  const auto start = all.begin() + static_cast<std::ptrdiff_t>(example.output_line);
  const auto gap = all.erase(start, start + static_cast<std::ptrdiff_t>(example.output.size()));
  all.insert(gap, lines.begin(), lines.end());
  return join(all, "\n") + "\n";
}

}  // namespace starctl::manual
