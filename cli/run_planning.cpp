#include "cli/run_planning.h"

#include <filesystem>

#include "core/host_set.h"
#include "core/text.h"
#include "diagnose/job_hosts.h"
#include "playbooks/judge/judge.h"
#include "playbooks/rerun/rerun.h"
#include "playbooks/stages/collectives/stage.h"
#include "playbooks/stages/soak/stage.h"
#include "playbooks/waiver_file.h"

namespace starctl {
namespace {

// Starts the reference of a profile from the command line, since the inventory may use the same words for another file.
constexpr const char* kGivenProfile = "--profile ";

void give_every_host(const std::string& reference, const Profile& profile, Inventory& inventory, Profiles& profiles) {
  profiles[reference] = profile;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    if (inventory.devices()[i].is_host()) inventory.set_profile(id_at<DeviceId>(i), reference);
  }
}

std::vector<std::string> skipped_stages(const RunFlags& flags) {
  std::vector<std::string> names;
  for (const auto name : flags.skip.empty() ? std::vector<std::string_view>() : split(flags.skip, ','))
    names.emplace_back(trim(name));
  return names;
}

bool has_soak(const Playbook& playbook) { return playbook.find<SoakStage>() != nullptr; }

Outcome apply_flags(const RunFlags& flags, Playbook& playbook) {
  auto settings = flags.settings;
  settings["nccl_environment"] = join(flags.nccl_environment, "\n");
  if (!flags.soak.empty()) {
    if (!has_soak(playbook)) return Error{"--soak: the playbook has no soak stage"};
    settings["time"] = flags.soak;
    settings["needs_apply"] = "off";
  }
  const Outcome skipped = skip_stages(skipped_stages(flags), playbook);
  return skipped ? override_settings(settings, playbook) : skipped;
}

// A plan gives the hosts, and the carrier that its source ports were traced for.
Outcome fit_to_traffic_plan(const RunFlags& flags, const Inventory& inventory, Manifest& manifest, Playbook& playbook) {
  if (flags.traffic_plan.empty()) return Done{};
  if (!flags.selection.hosts.empty() || !flags.selection.racks.empty())
    return Error{"--plan gives the hosts, so it takes no --hosts or --racks"};
  const auto traffic = load_traffic_plan(flags.traffic_plan, inventory);
  if (!traffic) return traffic.error();
  manifest.selection.hosts = fold_host_set(traffic->hosts);
  Carrier& carrier = playbook.stages.back().as<CollectivesStage>()->carrier;
  if (traffic->flows.empty()) return Done{};
  if (carrier != Carrier::automatic && carrier != traffic->carrier)
    return Error{fmt::format("{} has source ports for {}, not for {}", flags.traffic_plan, name_of(traffic->carrier),
                             name_of(carrier))};
  carrier = traffic->carrier;
  return Done{};
}

}  // namespace

Result<RunResult> replay(const RunFlags& flags) {
  if (flags.local || !flags.inventory.empty() || !flags.playbook.empty() || !flags.out.empty() ||
      !flags.selection.is_everything() || !flags.profile.empty() || !flags.container.empty() || !flags.skip.empty() ||
      !flags.soak.empty()) {
    return Error{
        "--from judges a run as it was stored, so it takes no inventory, playbook, profile, selection, --skip, --soak "
        "or --out"};
  }
  auto stored = read_run(flags.from);
  if (!stored) return stored.error();
  if (const auto added = add_waivers(flags.waivers, stored->plan.playbook); !added) return added.error();
  if (const auto set = override_settings(flags.settings, stored->plan.playbook); !set) return set.error();
  stored->plan.manifest.purpose = flags.purpose;
  if (stored->plan.manifest.offline && !flags.purpose.gives_verdict)
    return Error{flags.from + " holds only logs or recorded probes", "Judge it with `starctl diagnose --from`."};
  auto result = judge_stored(stored->plan, stored->facts);
  if (result) result->folder = flags.from;
  return result;
}

Result<RunPlan> rerun_plan(const RunFlags& flags) {
  if (flags.local || !flags.playbook.empty() || !flags.selection.is_everything() || !flags.from.empty())
    return Error{"--rerun-failed takes its playbook and its hosts from the run"};
  if (flags.inventory.empty() && !flags.profile.empty()) return Error{"--rerun-failed with --profile needs -i"};
  auto stored = read_run(flags.rerun);
  if (!stored) return stored.error();
  RunPlan& old = stored->plan;
  if (old.manifest.offline || old.manifest.local) return Error{flags.rerun + " is no run on a cluster"};
  const Rerun rerun = what_failed(*stored);
  if (rerun.needs_apply && !flags.apply)
    return Error{flags.rerun + " was run with --apply, and what failed needs it again"};
  auto inventory = flags.inventory.empty() ? old.inventory : required_inventory(flags.inventory);
  if (!inventory) return inventory.error();
  if (inventory->name != old.inventory.name)
    return Error{
        fmt::format("{} is a run on {}, and the inventory is of {}", flags.rerun, old.inventory.name, inventory->name)};
  auto profiles = flags.inventory.empty() ? old.profiles : profiles_for(flags, *inventory);
  if (!profiles) return profiles.error();
  for (const auto& [reference, profile] : flags.profile.empty() ? old.profiles : Profiles()) {
    if (reference.starts_with(kGivenProfile)) give_every_host(reference, profile, *inventory, *profiles);
  }
  Outcome step = add_waivers(flags.waivers, old.playbook);
  if (step) step = apply_flags(flags, old.playbook);
  auto passed = rerun.passed_stages;
  const auto skipped = skipped_stages(flags);
  std::erase_if(passed, [&](const auto& name) { return std::count(skipped.begin(), skipped.end(), name) > 0; });
  if (step) step = skip_stages(passed, old.playbook);
  if (step && !flags.soak.empty() && !has_soak(old.playbook))
    return Error{fmt::format("--soak: no soak failed in {}, so none is repeated", flags.rerun),
                 "Run `starctl probe soak`."};
  if (!step) return step.error();
  Manifest manifest = manifest_for("validate", flags);
  manifest.selection = rerun.selection;
  if (flags.container.empty()) manifest.container = old.manifest.container;
  manifest.skipped_stages = old.manifest.skipped_stages;
  manifest.skipped_stages.insert(manifest.skipped_stages.end(), skipped.begin(), skipped.end());
  std::error_code ignored;
  manifest.repeats = std::filesystem::absolute(flags.rerun, ignored);
  return make_run_plan(std::move(manifest), std::move(*inventory), std::move(old.playbook), std::move(*profiles));
}

Result<Profiles> profiles_for(const RunFlags& flags, Inventory& inventory) {
  auto profiles = load_profiles_of(inventory, flags.inventory);
  if (!profiles || flags.profile.empty()) return profiles;
  const auto given = load_profile(flags.profile, "", read_input_file);
  if (!given) return given.error();
  give_every_host(kGivenProfile + flags.profile, *given, inventory, *profiles);
  return profiles;
}

Result<RunPlan> plan_for(const std::string& command, const std::string& default_playbook, const RunFlags& flags) {
  if (flags.local && (!flags.inventory.empty() || !flags.selection.is_everything()))
    return Error{"--local checks this machine, so it takes no inventory or selection"};
  auto inventory = flags.local ? inventory_of_this_machine() : required_inventory(flags.inventory);
  if (!inventory) return inventory.error();
  auto playbook = load_playbook(flags.playbook.empty() ? default_playbook : flags.playbook);
  if (!playbook) return playbook.error();
  if (const auto added = add_waivers(flags.waivers, *playbook); !added) return added.error();
  if (const auto set = apply_flags(flags, *playbook); !set) return set.error();
  auto profiles = profiles_for(flags, *inventory);
  if (!profiles) return profiles.error();
  Manifest manifest = manifest_for(command, flags);
  manifest.skipped_stages = skipped_stages(flags);
  if (const auto fitted = fit_to_traffic_plan(flags, *inventory, manifest, *playbook); !fitted) return fitted.error();
  if (!flags.job.empty() && flags.selection.hosts.empty() && flags.selection.racks.empty()) {
    constexpr std::size_t kWitnesses = 32;
    manifest.selection.hosts = hosts_to_examine(*inventory, read_job(flags.job, aliases_in(*inventory, nullptr), {}),
                                                flags.only_the_jobs_hosts ? 0 : kWitnesses);
  }
  return make_run_plan(std::move(manifest), std::move(*inventory), std::move(*playbook), std::move(*profiles));
}

}  // namespace starctl
