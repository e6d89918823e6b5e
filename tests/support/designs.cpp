#include "tests/support/designs.h"

#include <algorithm>

#include "checks/catalogue.h"
#include "checks/link/links_view.h"
#include "core/text.h"
#include "devices/switches/fabric_survey.h"
#include "inventory/cable_sheet.h"
#include "inventory/import/import_plan.h"
#include "inventory/writer.h"
#include "playbooks/inventory/plan_source.h"
#include "tests/support/results.h"

namespace starctl {

Inventory generated(const std::string& preset, const DesignOverrides& overrides) {
  return must(generate_clos(must(parse_design(preset, preset_text(preset).value_or(""), overrides))));
}

Result<Inventory> imported(std::string_view bytes, const SheetOptions& sheet, const ImportOptions& options,
                           std::vector<std::string>* notes) {
  PlanSources sources(sheet, {});
  sources.add("sheet", bytes);
  Listing listing = std::move(sources).finish();
  auto inventory = plan_from(listing, options);
  if (notes != nullptr) *notes = listing.notes;
  return inventory;
}

std::string written(const Inventory& inventory) { return write_cluster_file(inventory) + write_cable_sheet(inventory); }

std::string as_utf16(std::string_view text) {
  std::string wide = "\xFF\xFE";
  for (const char letter : text) wide += std::string{letter, '\0'};
  return wide;
}

CablingDiff compared_with(const Inventory& plan, const Survey& survey) {
  return compare_cabling(plan, must(Scope::of(plan, {})), survey, place(plan, survey));
}

std::vector<std::string> differences_in(const CablingDiff& diff) {
  const auto text = [](const std::optional<CableEnd>& end) {
    return end ? fmt::format("{}:{}", end->device, end->port) : "-";
  };
  std::vector<std::string> lines;
  lines.reserve(diff.differences.size());
  for (const Difference& each : diff.differences)
    lines.push_back(
        fmt::format("{} {} {}>{}", name_of(each.kind), text(each.at), text(each.expected), text(each.observed)));
  std::sort(lines.begin(), lines.end());
  return lines;
}

std::vector<Finding> judge_fabric(const Inventory& plan, const ClusterFacts& facts) {
  const Scope scope = must(Scope::of(plan, {}));
  const FabricView view = view_fabric(plan, scope, facts, ReadKind::health);
  const Cluster cluster{plan, scope, facts, scope.hosts(), scope.switches()};
  std::vector<Finding> findings;
  for (const Check* check : checks_of<CablingView>()) check->run(CablingView{cluster, view}, findings);
  for (const Check* check : checks_of<LinksView>()) check->run(LinksView{cluster, view}, findings);
  return findings;
}

}  // namespace starctl
