#include "cli/new_inventory.h"

#include <unistd.h>

#include "core/escape.h"
#include "core/text.h"
#include "inventory/cable_sheet.h"
#include "playbooks/inventory/new_plan.h"
#include "reports/import_account_text.h"
#include "reports/json.h"
#include "reports/text.h"

namespace starctl {

void DestinationFlags::add_to(CommandLine& command) {
  command.option("-o,--out", "DIR", dir, "The directory for cluster.yaml and cables.csv");
  command.flag("--force", force, "Replace those files if they exist");
}

Outcome DestinationFlags::require() const {
  return dir.empty() ? Outcome(Error{"an output directory is needed", "Give one with -o DIR."}) : Done{};
}

Result<Exit> deliver(const Inventory& inventory, Production production, const DestinationFlags& destination,
                     const OutputFlags& output) {
  constexpr std::size_t kMostNotes = 50;
  if (!destination.dir.empty()) {
    auto files = save_plan(inventory, destination.dir, destination.force);
    if (!files) return files.error();
    production.files = std::move(*files);
  }
  auto shown = production.notes;
  if (shown.size() > kMostNotes && !output.verbose) {
    shown.resize(kMostNotes);
    shown.push_back(
        fmt::format("and {}; -v or --json shows all", counted(production.notes.size() - kMostNotes, "more note")));
  }
  if (production.is_partial) shown.emplace_back("the plan is incomplete");
  print_error("starctl", {join(shown, "\n")});
  const Exit status = production.is_partial ? Exit::incomplete : Exit::passed;
  if (output.json) return print(inventory_as_json(inventory, production), status);
  if (production.files.empty()) return print(write_cable_sheet(inventory), status);
  const TextStyle style = output.style(STDOUT_FILENO);
  const std::string account = production.account ? import_account_as_text(*production.account, style) : "";
  return print(output.quiet ? ""
                            : fmt::format("{}{}Wrote {}.\n", account, inventory_as_text(inventory, style),
                                          printable(join(production.files, " and "))),
               status);
}

}  // namespace starctl
