#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/result.h"
#include "core/text.h"
#include "reports/reference/command_reference.h"

namespace CLI {
class App;
}

namespace starctl {

enum class Exit { passed = 0, fault = 1, bad_input = 2, incomplete = 3, refused = 4 };

template <NamedEnum E>
Result<E> choice_in_flag(std::string_view flag, std::string_view text) {
  if (const auto choice = parse_enum<E>(text)) return *choice;
  return Error{fmt::format("{}: '{}' is not one of {}", flag, text, join(all_names<E>(), ", "))};
}

// A thin wrapper for CLI11, whose header is too slow to compile once for each command. Values stay text here. The code
// that uses a value parses it and words its own errors.
class CommandLine {
 public:
  using Action = std::function<Result<Exit>()>;

  CommandLine(const std::string& program, const std::string& description, const std::string& version);

  CommandLine command(const std::string& name, const std::string& description, const std::string& example);
  void group(std::string heading) { heading_ = std::move(heading); }  // the heading for the next options in --help
  void flag(const std::string& names, bool& value, const std::string& help);
  void option(const std::string& names, const std::string& placeholder, std::string& value, const std::string& help);
  void option(const std::string& names, const std::string& placeholder, std::vector<std::string>& values,
              const std::string& help);
  // An option that takes every word up to the next flag, such as the files of a shell glob.
  void list(const std::string& names, const std::string& placeholder, std::vector<std::string>& values,
            const std::string& help);
  void words(const std::string& name, std::vector<std::string>& values,
             const std::string& help);  // positional arguments, and all after "--"
  void on_run(Action action);

  // Describes the whole program. It is complete once every command has been added.
  const CommandReference& reference() const;

  // Parses, and runs the chosen command; or prints the help or the version.
  Result<Exit> run(std::vector<std::string> arguments);

 private:
  struct Shared;
  CommandLine(std::shared_ptr<Shared> shared, CLI::App* app, CommandReference* own)
      : shared_(std::move(shared)), app_(app), own_(own) {}

  std::shared_ptr<Shared> shared_;
  CLI::App* app_;
  CommandReference* own_;
  std::string heading_ = "Options";
};

}  // namespace starctl
