#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "playbooks/stages/catalogue.h"
#include "reports/json.h"
#include "reports/text.h"

namespace starctl {
namespace {

struct ExplainFlags {
  std::vector<std::string> ids;
  bool markdown = false;
  OutputFlags output;
};

Result<Exit> explain(const ExplainFlags& flags) {
  const auto all = all_check_specs();
  if (flags.markdown && !flags.output.json) return print(checks_as_markdown(all), Exit::passed);
  std::vector<const CheckSpec*> specs;
  for (const auto& id : flags.ids.empty() ? check_ids() : flags.ids) {
    const auto spec = std::ranges::find(all, id, &CheckSpec::id);
    if (spec == all.end())
      return Error{fmt::format("there is no check '{}'{}", id, did_you_mean(id, check_ids())),
                   "`starctl explain` lists them all."};
    specs.push_back(*spec);
  }
  if (flags.output.json) return print(checks_as_json(specs), Exit::passed);
  std::vector<std::string> parts;
  parts.reserve(specs.size());
  for (const CheckSpec* spec : specs) {
    parts.push_back(flags.ids.empty() ? fmt::format("{:<24} {}\n", spec->id, spec->summary)
                                      : check_as_text(*spec, flags.output.style(STDOUT_FILENO)));
  }
  return print(join(parts, flags.ids.empty() ? "" : "\n"), Exit::passed);
}

}  // namespace

void add_explain(CommandLine& program) {
  CommandLine command = program.command("explain", "Show what a check reads, why it matters and how to fix a failure",
                                        "starctl explain port.mtu");
  const auto flags = std::make_shared<ExplainFlags>();
  command.words("ID", flags->ids, "A check's id; without one, all are listed");
  command.flag("--markdown", flags->markdown, "Print the reference of all checks, as in docs/checks.md");
  flags->output.add_to(command);
  command.on_run([flags] { return explain(*flags); });
}

}  // namespace starctl
