#include <unistd.h>

#include "checks/catalogue.h"
#include "cli/commands.h"
#include "cli/run_flags.h"
#include "playbooks/run_plan.h"
#include "reports/json.h"
#include "reports/text.h"

namespace starctl {
namespace {

using Report = Result<Exit> (*)(const Inventory&, const std::string& path, const OutputFlags&);

Result<Exit> check(const Inventory& inventory, const std::string& path, const OutputFlags& output) {
  if (const auto profiles = load_profiles_of(inventory, path); !profiles) return profiles.error();
  RunResult result{.cluster = inventory.name, .findings = lint(inventory)};
  result.overall = overall_of(result.findings);
  return print(result, output);
}

Result<Exit> show(const Inventory& inventory, const std::string& /*path*/, const OutputFlags& output) {
  return print(output.json ? inventory_as_json(inventory) : inventory_as_text(inventory, output.style(STDOUT_FILENO)),
               Exit::passed);
}

void add_report(CommandLine& parent, const std::string& name, const std::string& description, Report report) {
  CommandLine command = parent.command(name, description, fmt::format("starctl inventory {} -i cluster.yaml", name));
  const auto flags = std::make_shared<RunFlags>();
  add_inventory_flag(command, flags->inventory);
  flags->output.add_to(command);
  command.on_run([flags, report]() -> Result<Exit> {
    const auto inventory = required_inventory(flags->inventory);
    return inventory ? report(*inventory, flags->inventory, flags->output) : inventory.error();
  });
}

}  // namespace

void add_inventory(CommandLine& program) {
  CommandLine command = program.command("inventory", "Make a cabling plan, check it, and compare the fabric with it",
                                        "starctl inventory check -i cluster.yaml");
  add_generate(command);
  add_import(command);
  add_discover(command);
  add_assign(command);
  add_report(command, "check", "Check the plan for mistakes", check);
  add_report(command, "show", "Summarise the plan, and the impact of its worst single failure", show);
  add_diff(command);
}

}  // namespace starctl
