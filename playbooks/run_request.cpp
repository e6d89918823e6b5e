#include "playbooks/run_request.h"

#include <fmt/chrono.h>

#include <filesystem>

#include "core/escape.h"
#include "core/host_set.h"
#include "diagnose/job_hosts.h"
#include "isolate/journal/journal.h"
#include "playbooks/rerun/rerun.h"
#include "playbooks/stages/collectives/stage.h"
#include "playbooks/stages/soak/stage.h"
#include "probes/planning/traffic_plan_file.h"

namespace starctl {

namespace {

// A prefix for the name of a profile from the command line, because the inventory may use that name for another file.
constexpr const char* kGivenProfile = "--profile ";

void assign_to_all_hosts(const std::string& reference, const Profile& profile, Inventory& inventory,
                         Profiles& profiles) {
  profiles[reference] = profile;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    if (inventory.devices()[i].is_host()) inventory.set_profile(id_at<DeviceId>(i), reference);
  }
}

std::vector<std::string> skipped_stages(const RunRequest& request) {
  std::vector<std::string> names;
  if (request.skip.empty()) return names;
  for (const auto name : split(request.skip, ',')) names.emplace_back(trim(name));
  return names;
}

Outcome adjust_playbook(const RunRequest& request, Playbook& playbook) {
  if (auto added = add_waivers(request.waivers, playbook); !added) return added;
  auto settings = request.settings;
  settings["nccl_environment"] = join(request.nccl_environment, "\n");
  if (!request.soak.empty()) {
    if (playbook.find<SoakStage>() == nullptr) return Error{"--soak: the playbook has no soak stage"};
    settings["time"] = request.soak;
    settings["needs_apply"] = "off";
  }
  const Outcome skipped = skip_stages(skipped_stages(request), playbook);
  return skipped ? override_settings(settings, playbook) : skipped;
}

// A traffic plan decides the hosts, and the transport for which its source ports were traced.
Outcome fit_to_traffic_plan(const RunRequest& request, const Inventory& inventory, Manifest& manifest,
                            Playbook& playbook) {
  if (request.traffic_plan.empty()) return Done{};
  if (!request.selection.hosts.empty() || !request.selection.racks.empty())
    return Error{"--plan lists the hosts, so it takes no --hosts or --racks"};
  const auto traffic = load_traffic_plan(request.traffic_plan, inventory);
  if (!traffic) return traffic.error();
  manifest.selection.hosts = fold_host_set(traffic->hosts);
  DataTransport& carrier = playbook.stages.back().as<CollectivesStage>()->carrier;
  if (traffic->flows.empty()) return Done{};
  if (carrier != DataTransport::automatic && carrier != traffic->carrier)
    return Error{fmt::format("{} has source ports for {}, not for {}", request.traffic_plan, name_of(traffic->carrier),
                             name_of(carrier))};
  carrier = traffic->carrier;
  return Done{};
}

}  // namespace

Outcome check_same_cluster(const std::string& run, const Inventory& stored, const Inventory& given) {
  if (stored.name == given.name) return Done{};
  return Error{fmt::format("{} is a run on {}, but the inventory is for {}", run, stored.name, given.name)};
}

Result<RunPlan> rerun_plan(const RunRequest& request) {
  if (request.local || !request.playbook.empty() || !request.selection.is_everything() || !request.from.empty())
    return Error{"--rerun-failed takes its playbook and its hosts from the run"};
  if (request.inventory.empty() && !request.profile.empty()) return Error{"--rerun-failed with --profile needs -i"};
  auto stored = read_run(request.rerun);
  if (!stored) return stored.error();
  RunPlan& old = stored->plan;
  if (old.manifest.offline || old.manifest.local) return Error{request.rerun + " is not a run on a cluster"};
  const Rerun rerun = parts_to_rerun(*stored);
  if (rerun.needs_apply && !request.apply)
    return Error{request.rerun + " was run with --apply, and what failed needs it again"};
  auto inventory = request.inventory.empty() ? old.inventory : required_inventory(request.inventory);
  if (!inventory) return inventory.error();
  if (const auto same = check_same_cluster(request.rerun, old.inventory, *inventory); !same) return same.error();
  auto profiles = request.inventory.empty() ? old.profiles : profiles_for(request, *inventory);
  if (!profiles) return profiles.error();
  for (const auto& [reference, profile] : old.profiles) {
    if (request.profile.empty() && reference.starts_with(kGivenProfile))
      assign_to_all_hosts(reference, profile, *inventory, *profiles);
  }
  if (const auto set = adjust_playbook(request, old.playbook); !set) return set.error();
  auto passed = rerun.passed_stages;
  const auto skipped = skipped_stages(request);
  std::erase_if(passed, [&](const auto& name) { return std::ranges::count(skipped, name) > 0; });
  if (const auto left_out = skip_stages(passed, old.playbook); !left_out) return left_out.error();
  if (!request.soak.empty() && old.playbook.find<SoakStage>() == nullptr)
    return Error{fmt::format("--soak: no soak failed in {}, so none is repeated", request.rerun),
                 "Run `starctl probe soak`."};
  Manifest manifest = manifest_for("validate", request);
  manifest.selection = rerun.selection;
  if (request.container.empty()) manifest.container = old.manifest.container;
  manifest.skipped_stages = old.manifest.skipped_stages;
  manifest.skipped_stages.insert(manifest.skipped_stages.end(), skipped.begin(), skipped.end());
  std::error_code ignored;
  manifest.repeats = std::filesystem::absolute(request.rerun, ignored);
  return make_run_plan(std::move(manifest), std::move(*inventory), std::move(old.playbook), std::move(*profiles));
}

Result<Profiles> profiles_for(const RunRequest& request, Inventory& inventory) {
  auto profiles = load_profiles_of(inventory, request.inventory);
  if (!profiles || request.profile.empty()) return profiles;
  const auto given = load_profile(request.profile, "", read_input_file);
  if (!given) return given.error();
  assign_to_all_hosts(kGivenProfile + request.profile, *given, inventory, *profiles);
  return profiles;
}

Result<RunPlan> plan_for(const std::string& command, const std::string& default_playbook, const RunRequest& request) {
  if (request.local && (!request.inventory.empty() || !request.selection.is_everything()))
    return Error{"--local checks this machine, so it takes no inventory or selection"};
  auto inventory = request.local ? inventory_of_this_machine() : required_inventory(request.inventory);
  if (!inventory) return inventory.error();
  auto playbook = load_playbook(request.playbook.empty() ? default_playbook : request.playbook);
  if (!playbook) return playbook.error();
  if (const auto set = adjust_playbook(request, *playbook); !set) return set.error();
  auto profiles = profiles_for(request, *inventory);
  if (!profiles) return profiles.error();
  Manifest manifest = manifest_for(command, request);
  manifest.skipped_stages = skipped_stages(request);
  if (const auto fitted = fit_to_traffic_plan(request, *inventory, manifest, *playbook); !fitted) return fitted.error();
  if (!request.job.empty() && request.selection.hosts.empty() && request.selection.racks.empty()) {
    constexpr std::size_t kHostsForComparison = 32;  // hosts outside the job
    manifest.selection.hosts = hosts_to_examine(*inventory, read_job(request.job, aliases_in(*inventory, nullptr), {}),
                                                request.only_the_jobs_hosts ? 0 : kHostsForComparison);
  }
  return make_run_plan(std::move(manifest), std::move(*inventory), std::move(*playbook), std::move(*profiles));
}

Result<RunOptions> run_options_for(const RunRequest& request) {
  const auto probe_port = parse_number<UdpPort>(request.probe_port.empty() ? "0" : request.probe_port);
  if (!probe_port) return Error{fmt::format("--probe-port: '{}' is not a UDP port", request.probe_port)};
  const auto node_names = load_node_names(request.node_name_map, request.inventory);
  if (!node_names) return node_names.error();
  const auto idle = request.assume_idle.empty() ? std::vector<std::string>() : expand_host_set(request.assume_idle);
  if (!idle) return Error{"--assume-idle: " + idle.error().message};
  const auto bmc = request.bmc_access();
  if (!bmc) return bmc.error();
  return RunOptions{.probe_port = *probe_port,
                    .bmc = *bmc,
                    .assumed_idle = {idle->begin(), idle->end()},
                    .node_names = *node_names,
                    .loads_busy_hosts = request.even_if_busy};
}

Manifest manifest_for(const std::string& command, const RunRequest& request) {
  const std::string access =
      (request.inventory.empty() ? "" : "-i " + shell_quote(request.inventory)) + request.access_to_repeat();
  std::string repeated = access + request.more_to_repeat;
  const Selection& selection = request.selection;
  for (const auto& [flag, value] : {std::pair("--hosts", selection.hosts),
                                    {"--racks", selection.racks},
                                    {"--plane", selection.plane},
                                    {"--probe-port", request.probe_port},
                                    {"--profile", request.profile},
                                    {"--waivers", request.waivers},
                                    {"--container", request.container}}) {
    if (!value.empty()) repeated += fmt::format(" {} {}", flag, shell_quote(value));
  }
  Manifest manifest{.starctl_version = STARCTL_VERSION,
                    .command = command,
                    .purpose = request.purpose,
                    .started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                    .local = request.local,
                    .selection = selection,
                    .access_flags = request.local ? "" : std::string(trim(repeated)),
                    .container = request.container,
                    .apply = request.apply};
  if (!request.inventory.empty())
    manifest.change_flags =
        access + (request.state_dir.empty() ? "" : " --state-dir " + shell_quote(request.state_dir));
  return manifest;
}

std::string RunRequest::journal_dir() const { return state_dir.empty() ? shared_state_dir() : state_dir; }

std::string RunRequest::run_directory(const Manifest& manifest) const {
  return out.empty() ? default_run_dir(state_dir, manifest) : out;
}

Result<TrafficPlan> load_traffic_plan(const std::string& file, const Inventory& inventory) {
  const auto bytes = read_input_file(file);
  return bytes ? read_traffic_plan(file, *bytes, inventory) : bytes.error();
}

std::string node_name_map_of(const std::string& flag, const std::string& inventory) {
  return flag.empty() && !inventory.empty() ? file_beside_inventory(inventory, "node-name-map") : flag;
}

Result<NodeNames> load_node_names(const std::string& flag, const std::string& inventory) {
  const std::string file = node_name_map_of(flag, inventory);
  if (flag.empty() && access(file.c_str(), F_OK) != 0) return NodeNames();
  const auto bytes = read_input_file(file);
  return bytes ? parse_node_names(file, *bytes) : bytes.error();
}

Outcome check_pool(Pool& pool, bool local) {
  const Outcome checked = local ? Done{} : pool.check_ssh_configuration();
  return checked ? pool.check_agent_files() : checked;
}

Result<Inventory> required_inventory(const std::string& path) {
  if (path.empty()) return Error{"an inventory is needed", "Give one with -i FILE."};
  return load_inventory_file(path);
}

}  // namespace starctl
