#include "cli/run_flags.h"

#include <fmt/chrono.h>

#include <filesystem>

#include "change/journal.h"
#include "cli/progress_display.h"
#include "core/escape.h"
#include "core/files.h"
#include "core/host_set.h"
#include "diagnose/job_verdict.h"
#include "formats/job/traffic_plan_file.h"
#include "playbooks/conclusion.h"
#include "playbooks/judge.h"
#include "playbooks/rerun.h"
#include "reports/json.h"

namespace starctl {
namespace {

bool selects(const Selection& selection) {
  return !selection.hosts.empty() || !selection.racks.empty() || !selection.plane.empty();
}

std::vector<std::string> skipped_stages(const RunFlags& flags) {
  std::vector<std::string> names;
  for (const auto name : flags.skip.empty() ? std::vector<std::string_view>() : split(flags.skip, ','))
    names.emplace_back(trim(name));
  return names;
}

Outcome apply_flags(const RunFlags& flags, Playbook& playbook) {
  auto settings = flags.settings;
  settings["nccl_environment"] = join(flags.nccl_environment, "\n");
  if (!flags.soak.empty()) {
    if (std::none_of(playbook.stages.begin(), playbook.stages.end(),
                     [](const Stage& stage) { return stage.kind == StageKind::soak; }))
      return Error{"--soak: the playbook has no soak stage"};
    settings["time"] = flags.soak;
    settings["needs_apply"] = "off";
  }
  const Outcome skipped = skip_stages(skipped_stages(flags), playbook);
  return skipped ? override_settings(settings, playbook) : skipped;
}

Outcome add_waivers(const std::string& file, Playbook& playbook) {
  if (file.empty()) return Done{};
  const auto text = read_input_file(file);
  const auto waivers = text ? parse_waiver_file(file, *text, playbook.known_check_ids()) : text.error();
  if (!waivers) return waivers.error();
  playbook.waivers.insert(playbook.waivers.end(), waivers->begin(), waivers->end());
  return Done{};
}

// A plan gives the hosts, and the carrier that its source ports were traced for.
Outcome fit_to_traffic_plan(const RunFlags& flags, const Inventory& inventory, Manifest& manifest, Playbook& playbook) {
  if (flags.traffic_plan.empty()) return Done{};
  if (!flags.selection.hosts.empty() || !flags.selection.racks.empty())
    return Error{"--plan gives the hosts, so it takes no --hosts or --racks"};
  const auto traffic = load_traffic_plan(flags.traffic_plan, inventory);
  if (!traffic) return traffic.error();
  manifest.selection.hosts = fold_host_set(traffic->hosts);
  Carrier& carrier = playbook.stages.back().load.carrier;
  if (traffic->flows.empty()) return Done{};
  if (carrier != Carrier::automatic && carrier != traffic->carrier)
    return Error{concat(flags.traffic_plan, " has source ports for ", name_of(traffic->carrier), ", not for ",
                        name_of(carrier))};
  carrier = traffic->carrier;
  return Done{};
}

Result<RunResult> replay(const std::string& command, const RunFlags& flags) {
  if (flags.local || !flags.inventory.empty() || !flags.playbook.empty() || !flags.out.empty() ||
      selects(flags.selection) || !flags.profile.empty() || !flags.container.empty() || !flags.skip.empty() ||
      !flags.soak.empty()) {
    return Error{
        "--from judges a run as it was stored, so it takes no inventory, playbook, profile, selection, --skip, --soak "
        "or --out"};
  }
  auto stored = read_run(flags.from);
  if (!stored) return stored.error();
  if (const auto added = add_waivers(flags.waivers, stored->plan.playbook); !added) return added.error();
  if (const auto set = override_settings(flags.settings, stored->plan.playbook); !set) return set.error();
  stored->plan.manifest.command = command;
  if (stored->plan.manifest.offline && command != "diagnose")
    return Error{flags.from + " holds only logs or recorded probes", "Judge it with `starctl diagnose --from`."};
  auto result = stored->plan.manifest.offline ? judge_offline(stored->plan, stored->facts)
                                              : judge_run(stored->plan, stored->facts);
  if (result) result->folder = flags.from;
  return result;
}

// With the stored playbook and, unless another is given, the stored inventory.
Result<RunPlan> rerun_plan(const RunFlags& flags) {
  if (flags.local || !flags.playbook.empty() || selects(flags.selection) || !flags.from.empty())
    return Error{"--rerun-failed takes its playbook and its hosts from the run"};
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
        concat(flags.rerun, " is a run on ", old.inventory.name, ", and the inventory is of ", inventory->name)};
  // A profile that the run was given by flag is not in the inventory's file.
  const bool keeps_profiles =
      flags.profile.empty() &&
      (flags.inventory.empty() || old.profiles.lower_bound("--profile ") != old.profiles.lower_bound("--profile!"));
  if (keeps_profiles) inventory = old.inventory;
  auto profiles = keeps_profiles ? old.profiles : profiles_for(flags, *inventory);
  if (!profiles) return profiles.error();
  Outcome step = add_waivers(flags.waivers, old.playbook);
  if (step) step = apply_flags(flags, old.playbook);
  auto passed = rerun.passed_stages;
  const auto skipped = skipped_stages(flags);
  std::erase_if(passed, [&](const auto& name) { return std::count(skipped.begin(), skipped.end(), name) > 0; });
  if (step) step = skip_stages(passed, old.playbook);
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

Result<RunResult> run(const RunPlan& plan, const RunFlags& flags) {
  auto run_options = run_options_for(flags);
  auto options = run_options ? flags.access.pool_options(flags.output) : run_options.error();
  if (!options) return options.error();
  if (!flags.traffic_plan.empty()) {
    auto traffic = load_traffic_plan(flags.traffic_plan, plan.inventory);
    if (!traffic) return traffic.error();
    run_options->traffic = std::move(*traffic);
  }
  Pool pool(std::move(*options));
  if (const auto checked = check_pool(pool, flags.local); !checked) return checked.error();
  auto writer =
      RunWriter::create(flags.out.empty() ? default_run_folder(flags.state_folder, plan.manifest) : flags.out, plan);
  // A health check must still check when the disk is full.
  const bool folder_is_optional = plan.playbook.keep == Keep::failed && flags.out.empty();
  if (!writer && folder_is_optional) writer = RunWriter::discarding();
  if (!writer) return writer.error();
  ProgressDisplay progress(flags.output);
  if (!flags.local) run_options->state_folder = flags.journal_folder();
  run_options->job = &flags.job;
  RunResult result = run_playbook(plan, pool, *run_options, *writer, progress).result;
  if (folder_is_optional && result.overall != Overall::fail) writer->discard();
  result.folder = writer->folder();
  return result;
}

}  // namespace

Result<Profiles> profiles_for(const RunFlags& flags, Inventory& inventory) {
  auto profiles = load_profiles_of(inventory, flags.inventory);
  if (!profiles || flags.profile.empty()) return profiles;
  const auto given = load_profile(flags.profile, "", read_input_file);
  if (!given) return given.error();
  // The inventory may use the same words for another file.
  const std::string reference = "--profile " + flags.profile;
  (*profiles)[reference] = *given;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    if (inventory.devices()[i].is_host()) inventory.set_profile(id_at<DeviceId>(i), reference);
  }
  return profiles;
}

Result<RunPlan> plan_for(const std::string& command, const std::string& default_playbook, const RunFlags& flags) {
  if (flags.local && (!flags.inventory.empty() || selects(flags.selection)))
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

Result<RunOptions> run_options_for(const RunFlags& flags) {
  const auto probe_port = parse_number<UdpPort>(flags.probe_port.empty() ? "0" : flags.probe_port);
  if (!probe_port) return Error{concat("--probe-port: '", flags.probe_port, "' is not a UDP port")};
  const auto node_names = load_node_names(flags.node_name_map, flags.inventory);
  if (!node_names) return node_names.error();
  const auto idle = flags.assume_idle.empty() ? std::vector<std::string>() : expand_host_set(flags.assume_idle);
  if (!idle) return Error{"--assume-idle: " + idle.error().message};
  const auto bmc = flags.bmc.access();
  if (!bmc) return bmc.error();
  return RunOptions{*probe_port, *bmc, "", {idle->begin(), idle->end()}, *node_names, flags.even_if_busy};
}

Manifest manifest_for(const std::string& command, const RunFlags& flags) {
  const std::string access =
      (flags.inventory.empty() ? "" : "-i " + shell_quote(flags.inventory)) + flags.access.to_repeat();
  std::string repeated = access + flags.more_to_repeat;
  const Selection& selection = flags.selection;
  for (const auto& [flag, value] : {std::pair("--hosts", selection.hosts),
                                    {"--racks", selection.racks},
                                    {"--plane", selection.plane},
                                    {"--probe-port", flags.probe_port},
                                    {"--profile", flags.profile},
                                    {"--waivers", flags.waivers},
                                    {"--container", flags.container}}) {
    if (!value.empty()) repeated += concat(' ', flag, ' ', shell_quote(value));
  }
  Manifest manifest{kRunFormatVersion,
                    STARCTL_VERSION,
                    command,
                    fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                    flags.local,
                    selection,
                    flags.local ? "" : std::string(trim(repeated)),
                    flags.container,
                    flags.apply};
  if (!flags.inventory.empty())
    manifest.change_flags =
        access + (flags.state_folder.empty() ? "" : " --state-dir " + shell_quote(flags.state_folder));
  return manifest;
}

void store_result(FinishedRun& run) {
  const std::string file = concat(run.result.folder, '/', kResultFile);
  if (const auto written = write_file(file, run.json(), IfExists::replace); !written) {
    unlink(file.c_str());
    print_error("starctl", written.error());
  }
}

std::string RunFlags::journal_folder() const { return state_folder.empty() ? shared_state_folder() : state_folder; }

Result<TrafficPlan> load_traffic_plan(const std::string& file, const Inventory& inventory) {
  const auto bytes = read_input_file(file);
  return bytes ? read_traffic_plan(file, *bytes, inventory) : bytes.error();
}

void RunFlags::add_run_to(CommandLine& command) {
  add_inventory_flag(command, inventory);
  command.option("--hosts", "SET", selection.hosts, "Only these hosts, such as gpu[001-064,070]");
  command.option("--racks", "SET", selection.racks, "Only the hosts in these racks");
  command.option("--plane", "NAME", selection.plane, "Only this plane's ports and cables");
  command.option("--waivers", "FILE", waivers, "Findings to excuse, each with a reason and an expiry date");
  command.option("--node-name-map", "FILE", node_name_map,
                 "InfiniBand nodes' names by GUID (default: node-name-map beside the inventory)");
  command.option("--from", "RUN", from, "Judge a stored run again; contacts nothing");
  command.option("--out", "DIR", out,
                 "The run folder (default: a new one under ~/.local/state/starctl, or under --state-dir)");
  command.option("--state-dir", "DIR", state_folder, "Holds the journal (default /var/lib/starctl)");
}

void RunFlags::add_test_to(CommandLine& command) {
  command.flag("--apply", apply, "Do what disrupts, such as taking links down for the PRBS test");
  command.option("--ber", "RATE", settings["test_ber"], "Test long enough to show a rate below this (default 1e-12)");
  command.option("--confidence", "PERCENT", settings["confidence"], "Of that bound (default 95%)");
  command.option("--wave-size", "N", settings["wave_size"], "At most so many cables down at once");
  command.option("--assume-idle", "SET", assume_idle, "Hosts that cannot show that they run no job");
}

void RunFlags::add_load_to(CommandLine& command) {
  command.flag("--even-if-busy", even_if_busy, "Load hosts that are running jobs");
}

void RunFlags::add_listen_to(CommandLine& command) {
  command.option("--listen", "TIME", settings["listen"], "How long hosts may listen for LLDP (default 35s)");
}

void RunFlags::add_to(CommandLine& command, const std::string& playbook_help) {
  add_run_to(command);
  if (!playbook_help.empty()) command.option("--playbook", "NAME|FILE", playbook, playbook_help);
  command.option("--profile", "NAME|FILE", profile, "Hold every host to this, in place of its own");
  command.option("--container", "NAME", container, "Also check what this container or pod sees");
  command.option("--probe-port", "N", probe_port, "UDP port that hosts receive probes on (default: any free one)");
  command.option("--sample", "TIME", settings["sample"],
                 "Between two readings of counters, in place of the playbook's");
  add_listen_to(command);
  add_test_to(command);
  add_load_to(command);
  command.option("--soak", "TIME", soak, "Run the soak for this long; without this it needs --apply");
  command.option("--skip", "STAGES", skip, "Leave these stages out, such as storage,soak");
  access.add_to(command, true);
  bmc.add_to(command);
  output.add_to(command);
}

const std::string& FinishedRun::json() {
  if (rendered.empty()) rendered = run_as_json(result);
  return rendered;
}

Result<FinishedRun> finished(Result<RunResult> result) {
  if (!result) return result.error();
  return FinishedRun{std::move(*result)};
}

Result<FinishedRun> result_of(const std::string& command, const std::string& default_playbook, const RunFlags& flags) {
  if (!flags.from.empty() && flags.rerun.empty()) return finished(replay(command, flags));
  const auto plan = flags.rerun.empty() ? plan_for(command, default_playbook, flags) : rerun_plan(flags);
  if (!plan) return plan.error();
  const std::set<std::string> for_hosts_alone = {"validate", "diagnose", "probe-collective", "probe-storage",
                                                 "probe-soak"};
  if (!for_hosts_alone.contains(command) && plan->inventory.cables().empty())
    return Error{"the inventory has no cables"};
  auto done = finished(run(*plan, flags));
  if (done && !done->result.folder.empty()) store_result(*done);
  return done;
}

Result<Exit> run_or_replay(const std::string& command, const std::string& default_playbook, const RunFlags& flags) {
  auto done = result_of(command, default_playbook, flags);
  if (!done) return done.error();
  return print(*done, flags.output);
}

Result<Exit> print(FinishedRun& run, const OutputFlags& output) {
  return output.json ? print(run.json(), exit_for(run.result.overall)) : print(run.result, output);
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

void add_inventory_flag(CommandLine& command, std::string& path) {
  command.option("-i,--inventory", "FILE", path, "The cluster's plan: cluster.yaml, or its folder");
}

Result<Inventory> required_inventory(const std::string& path) {
  if (path.empty()) return Error{"an inventory is needed", "Give one with -i FILE."};
  return load_inventory_file(path);
}

}  // namespace starctl
