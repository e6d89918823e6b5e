#include "cli/job_flags.h"

#include <algorithm>

#include "core/escape.h"
#include "devices/slurm/slurm_job.h"
#include "playbooks/job/job_stage.h"
#include "playbooks/job/log_reader.h"

namespace starctl {

namespace {

Outcome add_signatures(std::vector<std::string> files, const std::string& inventory, JobEvidence& evidence) {
  const std::string usual = inventory.empty() ? "" : file_beside_inventory(inventory, "signatures.yaml");
  if (access(usual.c_str(), F_OK) == 0) files.push_back(usual);
  for (const auto& file : files) {
    const auto text = read_input_file(file);
    if (!text) return text.error();
    evidence.signatures.push_back({file, *text});
  }
  return Done{};
}

Outcome add_slurms_job(const JobFlags& flags, const RunFlags& run, LogReader& reader, JobEvidence& evidence) {
  auto options = run.access.pool_options(run.output);
  if (!options) return options.error();
  Pool pool(std::move(*options));
  const auto answer = ask_slurm(pool, flags.job, flags.slurm_host);
  const auto job = answer ? read_slurm_job(*answer) : answer.error();
  if (!job) return job.error();
  evidence.slurm = *answer;
  for (const auto& log : job->logs) {
    // With an inventory, the job's first host is asked for a log that this machine lacks.
    const auto read = reader.read_path(log);
    if (!read && run.inventory.empty()) evidence.logs.push_back({.path = log, .problem = read.error().message});
  }
  return Done{};
}

}  // namespace

void JobFlags::add_to(CommandLine& command) {
  command.group("The job");
  command.list(
      "--log", "PATH", logs,
      "A job's or kernel's log, a flight-recorder dump or NCCL's RAS status: a file, a folder, or - for stdin");
  command.option("--job", "ID", job, "Take the hosts, times and log from Slurm, and capture a job that hangs");
  command.option("--slurm-host", "HOST", slurm_host, "Where scontrol works (default: this machine)");
  command.option("--signatures", "FILE", signatures,
                 "Your own log signatures (default: signatures.yaml beside the inventory)");
  command.flag("--slow", slow, "The job is slow, not dead: also run a short collective on its hosts, beside it");
  command.option("--probes", "FILE", probes, "Judge these recorded probes; contacts nothing");
  command.group("Options");
}

std::string JobFlags::to_repeat() const {
  std::string flags;
  for (const auto& log : logs) flags += " --log " + shell_quote(log);
  for (const auto& file : signatures) flags += " --signatures " + shell_quote(file);
  for (const auto& [flag, value] : {std::pair("--job", job), {"--slurm-host", slurm_host}, {"--probes", probes}}) {
    if (!value.empty()) flags += fmt::format(" {} {}", flag, shell_quote(value));
  }
  return flags + (slow ? " --slow" : "");
}

Result<JobEvidence> JobFlags::gather(const RunFlags& run) const {
  JobEvidence evidence;
  if (!names_a_job()) return evidence;
  const auto added = add_signatures(signatures, run.inventory, evidence);
  const auto known = added ? Signatures::with(evidence.signatures) : added.error();
  if (!known) return known.error();
  LogReader reader(*known, evidence);
  if (const auto asked = job.empty() ? Done{} : add_slurms_job(*this, run, reader, evidence); !asked)
    return asked.error();
  for (const auto& log : logs) {
    if (const auto read = reader.read_path(log); !read) return read.error();
  }
  const auto is_usable = [](const JobLog& log) { return log.problem.empty() || !log.excerpts.empty(); };
  if (evidence.slurm || !evidence.dumps.empty() || std::any_of(evidence.logs.begin(), evidence.logs.end(), is_usable))
    return evidence;
  if (evidence.logs.empty()) return Error{fmt::format("{} is neither a log nor a flight-recorder dump", logs.front())};
  return Error{fmt::format("{}: {}", evidence.logs.front().path, evidence.logs.front().problem)};
}

}  // namespace starctl
