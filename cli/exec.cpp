#include "cli/commands.h"
#include "cli/progress_display.h"
#include "cli/run_flags.h"
#include "playbooks/exec/run_everywhere.h"
#include "reports/json.h"
#include "reports/text.h"

namespace starctl {
namespace {

struct ExecFlags : RunFlags {
  bool sudo = false;
  std::string max_output = "1M";
  std::vector<std::string> words;
};

Result<Exit> exec(const ExecFlags& flags) {
  if (flags.words.empty()) return Error{"exec needs a command", "Put it last, after --."};
  const auto max_output = parse_bytes(flags.max_output);
  if (!max_output) return Error{"--max-output: " + max_output.error().message};
  const Command plain{join(flags.words, " "), "", *max_output};
  ProgressDisplay progress(flags.output);
  progress.start("exec");
  const auto results = run_everywhere(flags.sudo ? as_root(plain) : plain, flags, progress);
  if (!results) return results.error();
  progress.clear();
  const Overall overall = overall_of(*results);
  return print(flags.output.json ? commands_as_json(*results, overall)
                                 : commands_as_text(*results, flags.output.style(STDOUT_FILENO)),
               exit_for(overall));
}

}  // namespace

void add_exec(CommandLine& program) {
  CommandLine command = program.command("exec", "Run a command on many hosts, and group identical output",
                                        "starctl exec --hosts 'gpu[01-16]' -- uname -r");
  const auto flags = std::make_shared<ExecFlags>();
  command.words("COMMAND", flags->words, "Put it after --. As with ssh, the remote shell interprets it");
  command.option("--hosts", "SET", flags->selection.hosts, "Where to run it, such as gpu[001-064,070]");
  add_inventory_flag(command, flags->inventory);
  command.option("--racks", "SET", flags->selection.racks, "Only the inventory's hosts in these racks");
  command.flag("--sudo", flags->sudo, "Run it as root");
  command.option("--max-output", "SIZE", flags->max_output, "Stop a command after this much output (default 1M)");
  flags->access.add_to(command, false);
  flags->output.add_to(command);
  command.on_run([flags] { return exec(*flags); });
}

}  // namespace starctl
