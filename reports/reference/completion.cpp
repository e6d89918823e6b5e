#include "core/escape.h"
#include "core/text.h"
#include "reports/reference/command_reference.h"

namespace starctl {
namespace {

std::string filled_in(std::string_view script, const CommandReference& program, const std::string& cases) {
  std::vector<std::string> paths;
  for (const CommandReference* command : program.all()) paths.push_back(shell_quote(command->path));
  return replace_all(replace_all(script, "@PATHS@", join(paths, "|")), "@CASES@", cases);
}

// Calls `each` with every spelling, such as -i and then --inventory.
void for_each_spelling(const CommandReference& command, const auto& each) {
  for (const FlagReference& flag : command.flags) {
    for (const auto name : split(flag.names, ',')) {
      if (flag.is_flag()) each(name, flag);
    }
  }
  each("--help", FlagReference{"--help", "", "Show help for this command"});
}

}  // namespace

// If no command or flag matches the word, the shell completes it as a file name.
std::string bash_completion(const CommandReference& program) {
  std::string cases;
  for (const CommandReference* command : program.all()) {
    std::string commands;
    std::string flags;
    for (const CommandReference& below : command->commands) commands += below.name() + " ";
    for_each_spelling(*command,
                      [&](std::string_view name, const FlagReference& /*flag*/) { flags += fmt::format("{} ", name); });
    cases += fmt::format("    {}) commands='{}' flags='{}' ;;\n", shell_quote(command->path), commands, flags);
  }
  constexpr std::string_view kScript = R"sh(_starctl() {
  local command=starctl word commands flags typed=${COMP_WORDS[COMP_CWORD]}
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in @PATHS@) command+=" $word" ;; *) break ;; esac
  done
  case $command in
@CASES@  esac
  if [[ $typed == -* ]]; then commands=$flags; fi
  mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$typed")
}
complete -o default -F _starctl starctl
)sh";
  return filled_in(kScript, program, cases);
}

std::string zsh_completion(const CommandReference& program) {
  std::string cases;
  for (const CommandReference* command : program.all()) {
    cases += fmt::format("  {})\n    commands=(", shell_quote(command->path));
    for (const CommandReference& below : command->commands)
      cases += fmt::format("\n      {}", shell_quote(fmt::format("{}:{}", below.name(), below.description)));
    cases += ")\n    flags=(";
    for_each_spelling(*command, [&](std::string_view name, const FlagReference& flag) {
      cases += fmt::format("\n      {}", shell_quote(fmt::format("{}:{}", name, flag.help)));
    });
    cases += ") ;;\n";
  }
  constexpr std::string_view kScript = R"sh(#compdef starctl
local command=starctl word
local -a commands flags
for word in "${(@)words[2,CURRENT-1]}"; do
  case "$command $word" in @PATHS@) command+=" $word" ;; *) break ;; esac
done
case $command in
@CASES@esac
if [[ $words[CURRENT] == -* ]]; then
  _describe option flags
elif (( $#commands )); then
  _describe command commands
else
  _files
fi
)sh";
  return filled_in(kScript, program, cases);
}

}  // namespace starctl
