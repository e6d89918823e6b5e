#include "reports/merge/report_checks.h"

#include <algorithm>

#include "core/text.h"
#include "reports/documents/sections.h"

namespace starctl {
namespace {

constexpr std::array<CheckSpec, 2> kReportChecks{{
    {.id = "asset.serials",
     .summary = "no two devices have a part with the same serial number",
     .reads = "The serial numbers of hosts, switches, GPUs, NICs and modules in all runs of a report.",
     .why = "One machine may have answered for two names, or a part was moved after its test. Either way, a part that "
            "seems tested was not.",
     .remedy = "Check that each name leads to its own machine, and test both devices again.",
     .needs = Needs::whole_run},
    {.id = "run.date",
     .summary = "no run of the report is dated in the future",
     .reads = "Each run's start time, and the times of its files.",
     .why = "The order of the runs is unknown, so an old pass could hide a newer failure.",
     .remedy = "Correct the clock, repeat that run, and leave the misdated one out of the report.",
     .can_be_waived = false,
     .needs = Needs::whole_run},
}};

Finding problem_of(const CheckSpec& spec, Status status, std::string device, std::string component,
                   std::string observed) {
  return {.check = std::string(spec.id),
          .status = status,
          .device = std::move(device),
          .component = std::move(component),
          .expected = std::string(spec.summary),
          .observed = std::move(observed),
          .remedy = std::string(spec.remedy),
          .spec = &spec};
}

// A copper or active optical cable shows its one serial number at every end. A splitter has more than two.
bool are_ends_of_one_cable(const Inventory& inventory, const std::set<DeviceId>& devices) {
  return std::ranges::any_of(devices, [&](DeviceId hub) {
    std::set<DeviceId> reached = {hub};
    for (const PortId port : inventory.ports_of(hub)) reached.insert(inventory.device_at(peer_of(port)));
    return std::ranges::includes(reached, devices);
  });
}

// Parts of one device are not compared, because the GPUs of one board and the ports of one module share a serial.
void find_duplicate_serials(const RunReport& report, std::vector<Finding>& findings) {
  constexpr std::size_t kMostOthersNamed = 3;
  std::vector<const Asset*> assets;
  for (const Asset& asset : report.assets) {
    if (!asset.serial.empty()) assets.push_back(&asset);
  }
  const auto identity = [](const Asset* asset) { return std::tie(asset->kind, asset->serial, asset->model); };
  std::ranges::stable_sort(assets, {}, identity);
  for (auto first = assets.begin(), last = first; first != assets.end(); first = last) {
    last = std::find_if(first, assets.end(), [&](const Asset* each) { return identity(each) != identity(*first); });
    const Asset& shared = **first;
    std::set<DeviceId> devices;
    for (auto each = first; each != last; ++each) devices.insert((*each)->device);
    const bool is_module = shared.kind == AssetKind::module;
    if (devices.size() < 2 || (is_module && are_ends_of_one_cable(report.inventory, devices))) continue;
    const std::string observed =
        fmt::format("the {} serial number {} is on {}", asset_noun(shared.kind, 1), shared.serial,
                    first_few(report.inventory.names_of({devices.begin(), devices.end()}), kMostOthersNamed));
    // Modules from third parties are often programmed with one serial number, and work.
    for (auto each = first; each != last; ++each)
      findings.push_back(problem_of(kReportChecks[0], is_module ? Status::warn : Status::error,
                                    report.inventory[(*each)->device].name, (*each)->component, observed));
  }
}

}  // namespace

std::span<const CheckSpec> report_check_specs() { return kReportChecks; }

std::vector<Finding> run_report_checks(const RunReport& report) {
  std::vector<Finding> findings;
  // A diagnosis says what is wrong now, and accepts no equipment.
  if (!report.verdict) find_duplicate_serials(report, findings);
  for (const RunSummary& run : report.runs) {
    if (run.is_misdated)
      findings.push_back(problem_of(kReportChecks[1], Status::error, "the run", "",
                                    fmt::format("the run of {} is dated in the future", utc_text(run.started))));
  }
  return findings;
}

}  // namespace starctl
