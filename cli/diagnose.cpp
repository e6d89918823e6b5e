#include <future>

#include "cli/commands.h"
#include "cli/job_flags.h"
#include "cli/running.h"
#include "core/os/files.h"
#include "playbooks/job/job_stage.h"
#include "playbooks/judge/conclusion.h"
#include "playbooks/run_folder.h"

namespace starctl {

namespace {

constexpr std::size_t kLargestProbesKept = std::size_t{32} << 20U;  // unless --out asks for them

Result<std::string> read_probe_file(const std::string& path) {
  constexpr Bytes kLargest{std::uint64_t{512} << 20U};
  constexpr std::size_t kMostLines = 4'000'000;
  auto bytes = read_file(path == "-" ? "/dev/stdin" : path, kLargest);
  if (!bytes) return bytes;
  const auto returns = contains(*bytes, "\r") ? std::count(bytes->begin(), bytes->end(), '\r') : 0;
  if (std::max(count_newlines(*bytes), static_cast<std::size_t>(returns)) > kMostLines)
    return Error{fmt::format("{} is over the limit of {}", path, counted(kMostLines, "line")),
                 "Give the records of a shorter time."};
  return bytes;
}

Result<RunPlan> offline_plan(const RunFlags& flags, const JobFlags& job) {
  Manifest manifest = manifest_for("diagnose", flags);
  manifest.offline = true;
  manifest.probes = job.probes;
  if (job.probes.empty() && !flags.selection.is_everything())
    return Error{"--hosts, --racks and --plane choose from an inventory", "Give it with -i FILE, or leave them out."};
  auto inventory = job.probes.empty() ? Inventory() : required_inventory(flags.inventory);
  if (!inventory) return inventory.error();
  return make_run_plan(std::move(manifest), std::move(*inventory), {}, {});
}

// The verdict matters more than its record, so a folder that nobody asked for may fail.
Result<std::string> store_offline(const RunPlan& plan, const ClusterFacts& facts, const RunFlags& flags) {
  if (flags.out.empty() && facts.recorded_probes.size() > kLargestProbesKept) return std::string();
  auto writer =
      RunWriter::create(flags.out.empty() ? default_run_folder(flags.state_folder, plan.manifest) : flags.out, plan);
  if (!writer) return flags.out.empty() ? Result<std::string>(std::string()) : writer.error();
  record_job(facts.job, [&](const Record& record) { writer->append(record); });
  if (!plan.manifest.probes.empty()) writer->add_probes(facts.recorded_probes);
  writer->finish();
  if (writer->failure()) print_error("starctl", *writer->failure());
  return writer->folder();
}

Result<Exit> diagnose_offline(RunFlags& flags, const JobFlags& job) {
  if (job.slow || !flags.playbook.empty() || !flags.settings["probe_for"].empty())
    return Error{"--slow, --time and --playbook need a live cluster",
                 "Give its inventory with -i FILE, and no --probes."};
  auto reading =
      std::async(std::launch::async, [&] { return job.probes.empty() ? std::string() : read_probe_file(job.probes); });
  const auto plan = offline_plan(flags, job);
  if (!plan) return plan.error();
  ClusterFacts facts = flags.job.empty() ? ClusterFacts() : no_facts_yet(*plan);
  facts.job = std::move(flags.job);
  auto probes = reading.get();
  if (!probes) return probes.error();
  facts.recorded_probes = std::move(*probes);
  auto done = finished(judge_offline(*plan, facts));
  const auto folder = done ? store_offline(*plan, facts, flags) : done.error();
  if (!folder) return folder.error();
  done->result.folder = *folder;
  if (!folder->empty()) store_result(*plan, *done);
  return print(*done, flags.output);
}

Result<Exit> diagnose(RunFlags& flags, const JobFlags& job) {
  flags.purpose = kDiagnosis;
  flags.more_to_repeat = job.to_repeat();
  if (!flags.from.empty() && !flags.more_to_repeat.empty())
    return Error{"--from judges a run as it was stored, so it takes no log, job or probes"};
  if (flags.from.empty() && flags.inventory.empty() && !job.names_a_job() && job.probes.empty())
    return Error{"an inventory or a log is needed",
                 "Give the cluster with -i FILE, a job's log with --log PATH, or both."};
  auto evidence = job.gather(flags);
  if (!evidence) return evidence.error();
  flags.job = std::move(*evidence);
  if (flags.from.empty() && (flags.inventory.empty() || !job.probes.empty())) return diagnose_offline(flags, job);
  if (!job.slow) return run_or_replay("diagnose", job.names_a_job() ? "job" : "diagnose", flags);
  flags.even_if_busy = flags.even_if_busy || job.names_a_job();
  flags.only_the_jobs_hosts = true;
  return run_or_replay("diagnose", "slow", flags);
}

}  // namespace

void add_diagnose(CommandLine& program) {
  CommandLine command = program.command(
      "diagnose", "Say whether the network, a host or the application is at fault; safe beside a running job",
      "starctl diagnose -i cluster.yaml --log slurm-4242.out");
  const auto flags = std::make_shared<RunFlags>();
  const auto job = std::make_shared<JobFlags>();
  job->add_to(command);
  command.option("--time", "TIME", flags->settings["probe_for"],
                 "Keep probing this long, for a fault that comes and goes");
  flags->add_to(command, "A file to run in place of the built-in one, as for other sweep settings");
  command.on_run([flags, job] { return diagnose(*flags, *job); });
}

}  // namespace starctl
