#include "playbooks/inventory/assign_plan.h"

#include "inventory/assign/keep.h"
#include "inventory/assign/plan_editor.h"
#include "playbooks/inventory/new_plan.h"
#include "playbooks/run_plan.h"

namespace starctl {

Result<AssignedPlan> assign_plan(const std::string& path, const Inventory& plan, const Inventory& earlier,
                                 const AssignChoices& choices, bool in_place) {
  AssignedPlan assigned{plan};
  if (const auto kept = keep_assignments(earlier, assigned.inventory); !kept) return kept.error();
  auto notes = assign_missing(choices, assigned.inventory);
  if (!notes) return notes.error();
  std::ranges::move(settings_left_behind(earlier, plan), std::back_inserter(*notes));
  assigned.production = {
      .notes = *notes, .is_partial = !notes->empty(), .assigned = count_assigned(plan, assigned.inventory)};
  if (!in_place) return assigned;
  const auto files = edit_plan_files(cluster_file_at(path), read_input_file, plan, assigned.inventory);
  if (!files) return files.error();
  for (const auto& [file, content] : *files) {
    if (const auto written = replace_plan_file(file, content); !written) return written.error();
    assigned.production.files.push_back(file);
  }
  return assigned;
}

}  // namespace starctl
