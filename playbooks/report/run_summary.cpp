#include "playbooks/report/run_summary.h"

#include <set>

#include "core/dates.h"
#include "core/escape.h"
#include "devices/transport/crypto.h"

namespace starctl {
namespace {

void add_profile_limits(const Profile& profile, bool applies_load, std::vector<Limit>& limits) {
  // The digest tells two profiles of one name apart.
  limits.push_back(
      {"Profile", profile.name.empty()
                      ? "none, so hosts are held to each other"
                      : fmt::format("{} ({})", profile.name, to_hex(sha256(write_profile(profile))).substr(0, 8))});
  const auto& load = profile.load;
  if (applies_load && load.min_link_share && load.min_fleet_share)
    limits.push_back({fmt::format("Bandwidth{}", profile.name.empty() ? "" : ", " + profile.name),
                      fmt::format("at least {} of the link and {} of the fleet's median",
                                  to_string(*load.min_link_share), to_string(*load.min_fleet_share))});
}

}  // namespace

RunSummary summary_of(const RunPlan& plan, const RunResult& result) {
  const Manifest& manifest = plan.manifest;
  RunSummary summary{.folder = result.folder,
                     .command = manifest.command,
                     .playbook = plan.playbook.name,
                     .starctl_version = manifest.starctl_version,
                     .started = parse_time(manifest.started).value_or(std::chrono::sys_seconds()),
                     .selection = manifest.selection,
                     .overall = result.overall,
                     .is_repeat = !manifest.repeats.empty(),
                     .skipped_stages = manifest.skipped_stages};
  summary.is_validation = manifest.purpose.is_validation;
  summary.is_acceptance = summary.is_validation && plan.playbook.profiles == ProfileNeed::required;
  if (manifest.offline) return summary;
  const bool applies_load =
      std::ranges::any_of(plan.playbook.stages, [](const Stage& stage) { return stage.traits().applies_load; });
  std::set<std::string> used;
  for (const DeviceId host : plan.scope.hosts()) used.insert(plan.inventory[host].profile);
  for (const auto& reference : used) {
    const Profile& profile = plan.profiles.at(reference);
    add_profile_limits(profile, applies_load, summary.limits);
    summary.all_limits +=
        fmt::format("# {}\n{}", profile.name.empty() ? "no profile" : profile.name, write_profile(profile));
  }
  for (const Stage& stage : plan.playbook.stages) {
    std::ranges::move(stage.type->limits(stage.settings), std::back_inserter(summary.limits));
    if (const auto settings = write_stage_settings(stage); !settings.empty())
      summary.all_limits += fmt::format("# stage {}\n{}", stage.name, settings);
  }
  return summary;
}

}  // namespace starctl
