#include "playbooks/inspect/inspect.h"

#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "playbooks/run_plan.h"
#include "reports/json.h"
#include "reports/text.h"

namespace starctl {
namespace {

struct InspectFlags {
  std::vector<std::string> files;
  std::string profile;
  OutputFlags output;
};

Result<Exit> inspect(const InspectFlags& flags) {
  if (flags.files.empty()) return Error{"inspect needs a file, or - for standard input"};
  const auto profile = load_profile(flags.profile, "", read_input_file);
  if (!profile) return profile.error();
  Inspection inspection;
  for (const auto& path : flags.files) {
    const auto bytes = read_input_file(path == "-" ? "/dev/stdin" : path);
    auto file = bytes ? inspect_file(path, *bytes, *profile) : bytes.error();
    if (file) inspection.files.push_back(std::move(*file));
    if (!file) inspection.refuse(file.error());
  }
  if (inspection.refusal && inspection.files.empty()) return *inspection.refusal;
  if (inspection.refusal) print_error("starctl", *inspection.refusal);
  return print(flags.output.json ? inspection_as_json(inspection)
                                 : inspection_as_text(inspection, flags.output.style(STDOUT_FILENO)),
               inspection.refusal ? Exit::bad_input : exit_for(inspection.overall()));
}

}  // namespace

void add_inspect(CommandLine& program) {
  CommandLine command =
      program.command("inspect", "Check a vendor tool's saved or pasted output", "nvidia-smi -q | starctl inspect -");
  const auto flags = std::make_shared<InspectFlags>();
  command.words("FILE", flags->files, "A file, or - for standard input. Its format is detected");
  command.option("--profile", "NAME|FILE", flags->profile, "Check it against this profile");
  flags->output.add_to(command);
  command.on_run([flags] { return inspect(*flags); });
}

}  // namespace starctl
