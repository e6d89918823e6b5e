#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include "devices/transport/log.h"

namespace starctl {
namespace {

std::string full_name(const CLI::App& app) {
  return app.get_parent() == nullptr ? app.get_name()
                                     : fmt::format("{} {}", full_name(*app.get_parent()), app.get_name());
}

Error usage_error(const CLI::App& app, std::string message) {
  return {std::move(message), fmt::format("`{} --help` lists its options.", full_name(app))};
}

std::vector<std::string> commands_of(const CLI::App& app) {
  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
  return commands;
}

Error unexpected(const CLI::App& app, const std::string& word) {
  if (!word.starts_with('-')) {
    const auto commands = commands_of(app);
    return usage_error(app, fmt::format("{}{}'{}", commands.empty() ? "unexpected argument '" : "there is no command '",
                                        word, did_you_mean(word, commands)));
  }
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) {
    for (const auto& name : option->get_lnames()) flags.push_back("--" + name);
  }
  // What follows "=" is not repeated: it may be a password.
  const std::string name = word.substr(0, word.find('='));
  return usage_error(app, fmt::format("there is no option '{}' here{}", name, did_you_mean(name, flags)));
}

}  // namespace

struct CommandLine::Shared {
  CLI::App root;
  CommandReference reference;
  std::map<const CLI::App*, Action> actions;
  std::map<const CLI::App*, std::vector<std::string>*> words;
};

CommandLine::CommandLine(const std::string& program, const std::string& description, const std::string& version)
    : shared_(std::make_shared<Shared>()), app_(&shared_->root), own_(&shared_->reference) {
  *own_ = {program, description};
  app_->footer(fmt::format("Example:\n  {} validate --local", program));
  app_->name(program)->description(description)->allow_extras()->require_subcommand(0, 1);
  app_->set_version_flag("--version", fmt::format("{} {}", program, version));
  app_->get_formatter()->column_width(34);
  app_->get_formatter()->label("SUBCOMMAND", "COMMAND");
}

CommandLine CommandLine::command(const std::string& name, const std::string& description, const std::string& example) {
  CLI::App* command = app_->add_subcommand(name, description)->group("Commands");
  command->footer("Example:\n  " + example);
  return {shared_, command,
          &own_->commands.emplace_back(CommandReference{fmt::format("{} {}", own_->path, name), description, example})};
}

void CommandLine::flag(const std::string& names, bool& value, const std::string& help) {
  own_->flags.push_back({names, "", help});
  app_->add_flag(names, value, help)->group(heading_);
}

void CommandLine::option(const std::string& names, const std::string& placeholder, std::string& value,
                         const std::string& help) {
  own_->flags.push_back({names, placeholder, help});
  // An empty value, as from an unset shell variable, must not come to mean "all hosts".
  app_->add_option(names, value, help)->option_text(placeholder)->group(heading_)->check([](const std::string& given) {
    return given.empty() ? "the value is empty" : "";
  });
}

void CommandLine::option(const std::string& names, const std::string& placeholder, std::vector<std::string>& values,
                         const std::string& help) {
  own_->flags.push_back({names, placeholder, help});
  app_->add_option(names, values, help)->option_text(placeholder)->allow_extra_args(false)->group(heading_);
}

void CommandLine::list(const std::string& names, const std::string& placeholder, std::vector<std::string>& values,
                       const std::string& help) {
  option(names, placeholder + "...", values, help);
  app_->get_option(names)->allow_extra_args();
}

void CommandLine::words(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  own_->flags.push_back({name, "", help});
  app_->add_option(name, values, help)->option_text(" ");
  shared_->words[app_] = &values;
}

const CommandReference& CommandLine::reference() const { return shared_->reference; }

void CommandLine::on_run(Action action) { shared_->actions[app_] = std::move(action); }

Result<Exit> CommandLine::run(std::vector<std::string> arguments) {
  // The words after "--" bypass CLI11, which would read "[a,b]" as a list of two.
  const auto dashes = std::ranges::find(arguments, "--");
  const std::vector<std::string> verbatim(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());
  std::ranges::reverse(arguments);
  const auto chosen = [this] {
    const CLI::App* app = app_;
    while (!app->get_subcommands().empty()) app = app->get_subcommands().front();
    return app;
  };
  try {
    app_->parse(arguments);
  } catch (const CLI::Success& asked) {
    app_->exit(asked);
    return Exit::passed;
  } catch (const CLI::Error& error) {
    return usage_error(*chosen(), error.what());
  }
  const CLI::App* app = chosen();
  if (const auto extra = app_->remaining(true); !extra.empty()) {
    const bool misplaced = extra.front().starts_with('-') && app != app_ && !app_->remaining().empty();
    return misplaced ? usage_error(*app, "options go after the command") : unexpected(*app, extra.front());
  }
  if (!verbatim.empty()) {
    if (!shared_->words.contains(app)) return unexpected(*app, verbatim.front());
    shared_->words[app]->insert(shared_->words[app]->end(), verbatim.begin(), verbatim.end());
  }
  if (!shared_->actions.contains(app))
    return usage_error(*app, "a command is needed: " + join(commands_of(*app), ", "));
  const CLI::Option* verbose = app->get_option_no_throw("--verbose");
  set_log_verbosity(verbose != nullptr ? verbose->count() : 0);
  return shared_->actions[app]();
}

}  // namespace starctl
