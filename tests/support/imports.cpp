#include "tests/support/imports.h"

#include "core/host_set.h"
#include "inventory/import/import_plan.h"
#include "inventory/writer.h"
#include "playbooks/inventory/plan_source.h"
#include "reports/inventory_summary.h"

namespace starctl {

Import::Import(const std::vector<std::string>& files, const SheetOptions& sheet, const ImportOptions& options) {
  PlanSources sources(sheet, {});
  for (const auto& bytes : files) sources.add("sheet", bytes);
  listing = std::move(sources).finish();
  const auto plan = plan_from(listing, options);
  notes = join(listing.notes, "\n");
  for (const AsideRow& row : listing.account.set_apart)
    set_apart.push_back(fmt::format("{} {} {}", name_of(row.reason), row.ends[0], row.ends[1]));
  if (!plan) {
    error = plan.error().message + " " + plan.error().remedy;
    return;
  }
  for (std::size_t i = 0; i < plan->cables().size(); ++i) {
    const auto& [a, b] = plan->cables()[i].ends;
    std::string& text =
        cables.emplace_back(fmt::format("{}:{} {}:{}", (*plan)[a.device].name, a.name, (*plan)[b.device].name, b.name));
    if (const auto speed = plan->planned_speed(id_at<CableId>(i))) text += " " + to_string(*speed);
    if (!plan->cables()[i].label.empty()) text += " " + plan->cables()[i].label;
  }
  const InventorySummary summary = summarise(*plan);
  for (const auto& [role, names] : summary.names)
    devices += fmt::format("{}{} {}", devices.empty() ? "" : "; ", name_of(role), fold_host_set(names));
  for (const PlaneSummary& each : summary.planes)
    planes += fmt::format("{}{} {} {}", planes.empty() ? "" : "; ", each.plane->name, name_of(each.plane->transport),
                          each.cables);
  cluster_file = write_cluster_file(*plan);
}

}  // namespace starctl
