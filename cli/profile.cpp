#include "cli/commands.h"
#include "cli/progress_display.h"
#include "cli/run_flags.h"
#include "core/os/files.h"
#include "playbooks/profile/capture_profile.h"
#include "reports/json.h"

namespace starctl {
namespace {

struct CaptureFlags : RunFlags {
  std::vector<std::string> hosts;
  std::string name = "site";
  std::string file;
};

Result<Exit> capture(const CaptureFlags& flags) {
  if (flags.hosts.size() != (flags.local ? 0 : 1)) return Error{"profile capture takes one host, or --local"};
  if (!flags.file.empty() && access(flags.file.c_str(), F_OK) == 0)
    return Error{flags.file + " exists, and is not overwritten"};
  ProgressDisplay progress(flags.output);
  const auto captured = capture_host_profile(flags.local ? "" : flags.hosts.front(), flags.name, flags, progress);
  if (!captured) return captured.error();
  if (const auto* failed = std::get_if<RunResult>(&*captured)) {
    progress.warn({"no profile was written: the host has a fault, or could not be read", "Repair it, or use another."});
    return print(*failed, flags.output);
  }
  const auto& [yaml, unrestricted] = std::get<CapturedProfile>(*captured);
  for (const auto& line : unrestricted) progress.warn({"no limit for " + line});
  const auto written = flags.file.empty() ? Done{} : write_file(flags.file, yaml, IfExists::refuse);
  if (!written) return written.error();
  if (flags.output.json) return print(profile_as_json(flags.name, yaml), Exit::passed);
  return print(flags.file.empty() ? yaml : "", Exit::passed);
}

void add_capture(CommandLine& parent) {
  CommandLine command = parent.command("capture", "Write a profile from a known-good host",
                                       "starctl profile capture gpu01 -i cluster.yaml -o profiles/site.yaml");
  const auto flags = std::make_shared<CaptureFlags>();
  command.words("HOST", flags->hosts, "The host's name, as given to ssh");
  command.flag("--local", flags->local, "Use this machine instead of HOST");
  add_inventory_flag(command, flags->inventory);
  command.option("--name", "NAME", flags->name, "The profile's name, shown in findings (default site)");
  command.option("-o,--output", "FILE", flags->file, "Write to this file instead of standard output");
  flags->access.add_to(command, true);
  flags->bmc.add_to(command);
  flags->output.add_to(command);
  command.on_run([flags] { return capture(*flags); });
}

void add_show(CommandLine& parent) {
  struct Flags {
    std::vector<std::string> names;
    OutputFlags output;
  };
  CommandLine command =
      parent.command("show", "Print a profile with its inherited settings", "starctl profile show hgx-h100");
  const auto flags = std::make_shared<Flags>();
  command.words("NAME|FILE", flags->names, "The profile (default: the limits for hosts that have none)");
  flags->output.add_to(command);
  command.on_run([flags]() -> Result<Exit> {
    if (flags->names.size() > 1) return Error{"profile show takes one profile"};
    const auto profile = load_profile(flags->names.empty() ? "" : flags->names.front(), "", read_input_file);
    if (!profile) return profile.error();
    const std::string yaml = write_profile(*profile);
    return print(flags->output.json ? profile_as_json(profile->name, yaml) : yaml, Exit::passed);
  });
}

}  // namespace

void add_profile(CommandLine& program) {
  CommandLine command = program.command("profile", "Capture or show the limits that hosts are checked against",
                                        "starctl profile capture gpu01");
  add_capture(command);
  add_show(command);
}

}  // namespace starctl
