#include "diagnose/job/job_reading.h"

#include <algorithm>

#include "core/host_set.h"
#include "diagnose/job/causes.h"
#include "diagnose/job/live_job.h"
#include "diagnose/job/victims.h"

namespace starctl {

namespace {

constexpr std::chrono::seconds kLongestPauseBetweenSteps{180};

using MaybeLead = std::optional<Lead>;

// One way to explain a failure, and what it found in this job.
struct Rule {
  std::string_view name;
  MaybeLead found;
};

MaybeLead first_match(std::initializer_list<Rule> rules) {
  const auto* first = std::ranges::find_if(rules, [](const Rule& rule) { return rule.found.has_value(); });
  return first != rules.end() ? first->found : std::nullopt;
}

MaybeLead if_firm(const MaybeLead& lead) { return lead && lead->basis != Basis::place ? lead : std::nullopt; }

MaybeLead slurms_word(const Story& story) {
  const bool is_memory = story.slurm_says(SlurmState::out_of_memory);
  if (!is_memory && !story.slurm_says(SlurmState::node_failed)) return std::nullopt;
  Culprit culprit = culprit_at(is_memory ? CulpritKind::process : CulpritKind::host, "", {}, Basis::symptom);
  culprit.evidence = {"Slurm's state for the job is " + story.slurm->state_name + "."};
  Lead lead{VerdictClass::host, Basis::symptom, {culprit}};
  if (is_memory) lead = {VerdictClass::application, Basis::stated, {culprit}};
  lead.sentence =
      is_memory ? "the job ran out of memory and was killed" : "one of the job's hosts stopped answering Slurm";
  lead.advice = is_memory ? "Ask for more memory, or use less." : "Run `sinfo -R` to see which host.";
  return lead;
}

bool made_steps_to_the_end(const Story& story) {
  return story.latest && std::ranges::any_of(story.steps, [&](const Event& step) {
           return step->time && *step->time + kLongestPauseBetweenSteps >= story.latest;
         });
}

Lead without_a_cause(const Story& story, const JobEvidence& evidence) {
  if (story.outcome == JobOutcome::succeeded)
    return {VerdictClass::healthy, Basis::stated, {}, "the job ran to its end"};
  if (story.outcome == JobOutcome::stopped && made_steps_to_the_end(story))
    return {.sentence = "Slurm stopped the job while it was making steps, which proves no fault",
            .advice = "Give it more time, or resume it from its checkpoint."};
  std::string sentence = "the logs show neither an end nor a failure";
  if (!story.is_about_a_job())
    sentence = evidence.dumps.empty() ? "the logs hold no line of a job, and no fault"
                                      : "no rank lags behind the others in the flight recorder";
  if (story.outcome == JobOutcome::stopped)
    sentence = "Slurm stopped the job, which proves no fault, and nothing shows that it was still making steps";
  if (story.outcome == JobOutcome::running) sentence = "the job still runs, and no rank stands out";
  if (story.outcome == JobOutcome::failed)
    sentence = story.has({LineRole::timeout}) ? "ranks timed out waiting for each other, and their logs hold no cause"
                                              : "the job failed, and its logs hold no cause";
  return {
      .sentence = sentence,
      .advice = "Add each host's kernel log (`dmesg -T`). Run the job with NCCL_DEBUG=INFO and the flight recorder."};
}

// A job that ran to its end may have gone round a part that is still broken.
MaybeLead lasting_fault(const Story& story) {
  const Events lasting = those(story.with({LineRole::cause, LineRole::symptom}),
                               [](const Event& each) { return each->signature->effect == LineEffect::lasting; });
  MaybeLead lead = first_fault(story, {{}, lasting, {}}, Basis::symptom, {});
  if (lead) lead->sentence += "; the job itself ran to its end";
  return lead;
}

// A kernel's complaint on one host does not outweigh what the job shows of another.
bool is_contradicted(const Lead& cause, const Causes& causes, const MaybeLead& mismatch, const MaybeLead& peer) {
  if (cause.kind == VerdictClass::application) return false;
  const auto shares_a_host = [&](const Lead& other) {
    return std::ranges::any_of(cause.hosts(), [&](const std::string& host) { return other.hosts().contains(host); });
  };
  if (mismatch) return cause.kind == VerdictClass::network || !shares_a_host(*mismatch);
  const bool is_only_the_kernels =
      std::ranges::all_of(causes.stated, [](const Event& each) { return each->is_of_kernel(); });
  return is_only_the_kernels && peer && peer->kind == VerdictClass::network &&
         peer->culprits.front().confidence >= confidence_of(Basis::inferred) && !shares_a_host(*peer);
}

Lead best_lead(const Story& story, const JobEvidence& evidence, const JobOnHosts& live, JobReading& reading) {
  const MaybeLead recorded = flight_recorder(evidence.dumps, story.roster);
  const MaybeLead peer = named_peer(story);
  const MaybeLead silent = silent_ranks(story);
  // Where the failure began. The most direct evidence comes first.
  const MaybeLead place = first_match({
      // A dump records every collective of its rank, so it shows who waits for whom across all groups.
      {"flight recorder", recorded},
      // NCCL counts each rank's operations itself, but only within each communicator.
      {"NCCL RAS status", ras_status(story)},
      // A rank reports its own position, but only when another rank times out.
      {"late ranks", late_ranks(story)},
      // A stopped process or an idle GPU is one sample, which may have been taken long after the failure began.
      {"blocked processes", odd_ranks(live)},
      // An error names a peer, but that peer may itself have failed because of another.
      {"peer named in errors", peer},
      // Silence is the weakest evidence, because output may have been lost.
      {"silent ranks", silent},
  });
  std::set<std::string> located;
  for (const MaybeLead& lead : {place, peer}) {
    if (lead) located.merge(lead->hosts());
  }
  const Causes causes = find_causes(story, located);
  reading.set_aside = causes.set_aside;
  if (story.outcome == JobOutcome::succeeded) return lasting_fault(story).value_or(without_a_cause(story, evidence));

  const bool is_running = story.outcome == JobOutcome::running;
  const MaybeLead mount = stalled_mount(live, is_running, located);
  MaybeLead mismatch = mismatched_collectives(story);
  if (!mismatch) mismatch = if_firm(recorded);
  MaybeLead cause = first_fault(story, causes, Basis::stated, located);
  if (cause && is_contradicted(*cause, causes, mismatch, peer)) {
    reading.set_aside.push_back("Not the cause, as the job's own lines point elsewhere: " +
                                cause->culprits.front().evidence.front());
    cause.reset();
  }
  // Why the job failed. A direct observation comes before a symptom, and a symptom comes before an inference.
  const MaybeLead lead = first_match({
      // A job that hangs on a mount right now is stuck there, whatever it logged earlier.
      {"running job stuck on a mount", is_running ? mount : std::nullopt},
      // A log line that describes the fault itself explains the timeouts and errors of all other ranks.
      {"stated cause", cause},
      // Ranks that call different collectives hang on any hardware. A stated cause may be why they differ.
      {"mismatched collectives", mismatch},
      // A host on sockets cannot reach hosts on RDMA, which explains the connection errors that follow.
      {"socket fallback", odd_transport(story)},
      // Slurm knows of an OOM kill or a failed node, but does not name the host as a log line would.
      {"Slurm's job state", slurms_word(story)},
      // A line such as a CUDA error names its host, but any of the faults above could cause it.
      {"symptom", first_fault(story, causes, Basis::symptom, located)},
      // RDMA errors between live hosts point at the network only if no host reported a fault of its own.
      {"network errors between peers", if_firm(peer)},
      // After the job has ended, a stalled mount may have nothing to do with it.
      {"stalled mount", mount},
      // That a rank finished early is inferred from its silence, so all other evidence comes first.
      {"rank finished early", if_firm(silent)},
      // Without any cause, say where the failure began.
      {"location only", place},
  });
  return lead ? *lead : without_a_cause(story, evidence);
}

std::vector<JobRank> ranks_without_dump(const JobEvidence& evidence, const JobOnHosts& live) {
  std::set<JobRank> ranks;
  for (const auto& [name, host] : live) {
    for (const RankProcess& process : host.processes.or_empty()) {
      if (process.rank && !process.dumps.empty()) ranks.insert(*process.rank);
    }
  }
  for (const FlightDump& dump : evidence.dumps) ranks.erase(dump.rank);
  return {ranks.begin(), ranks.end()};
}

void describe_job(const Story& story, const JobEvidence& evidence, const JobOnHosts& live, JobReading& reading) {
  if (const auto& job = story.slurm)
    reading.about.push_back(
        fmt::format("Job {} ({}) is {} on {}.", job->id, job->name, job->state_name, fold_host_set(job->hosts)));
  if (!story.about_its_end.empty()) reading.about.push_back(story.about_its_end);
  const Events ends = story.with({LineRole::stopped});
  if (!ends.empty()) reading.about.push_back(ends.back()->quote());
  const Events victims = story.victims();
  if (!victims.empty() && reading.lead.culprits.empty() && story.outcome != JobOutcome::succeeded)
    reading.about.push_back("Its first error: " + victims.front()->quote());
  if (story.outcome != JobOutcome::running || live.empty()) return;
  const bool has_ras = std::ranges::any_of(evidence.logs, [](const JobLog& log) { return log.path.ends_with(":ras"); });
  reading.about.push_back(describe_activity(live));
  reading.about.push_back(fmt::format("Kept: each process's state and kernel stack, {} and {}.",
                                      has_ras ? "NCCL's RAS status" : "no RAS status (NCCL did not answer)",
                                      evidence.dumps.empty() ? "no flight-recorder dump (no rank gave one)"
                                                             : counted(evidence.dumps.size(), "flight-recorder dump")));
  reading.without_dump = ranks_without_dump(evidence, live);
  reading.is_safe_to_cancel =
      std::ranges::any_of(live, [](const auto& host) { return !host.second.processes.or_empty().empty(); });
  if (!reading.is_safe_to_cancel)
    reading.unread.emplace_back("no process with the job's SLURM_JOB_ID was found, so nothing of its ranks is kept");
  for (const auto& host : reading.hosts) {
    const auto own = live.find(host);
    if (own != live.end() && own->second.processes) continue;
    reading.is_safe_to_cancel = false;
    reading.unread.push_back(fmt::format("{}: the job's processes were not read{}", host,
                                         own == live.end() ? "" : ": " + own->second.processes.error().message));
  }
}

}  // namespace

JobReading read_job(const JobEvidence& evidence, const HostAliases& aliases, LogTime today) {
  JobReading reading;
  const auto signatures = Signatures::with(evidence.signatures);
  if (!signatures) {
    reading.lead.sentence = "the signatures cannot be used: " + signatures.error().message;
    return reading;
  }
  std::optional<SlurmJob> slurm;
  if (evidence.slurm) {
    if (const auto job = read_slurm_job(*evidence.slurm)) slurm = *job;
  }
  const auto clues = read_clues(evidence.logs, *signatures, slurm && slurm->started ? *slurm->started : today);
  const Story story(clues, aliases, slurm);
  JobOnHosts live;
  for (const JobCapture& capture : evidence.captures) live[capture.device] = read_job_capture(capture.items);

  reading.outcome = story.outcome;
  reading.hosts = {story.roster.hosts().begin(), story.roster.hosts().end()};
  if (slurm) {
    reading.id = slurm->id;
    reading.hosts.clear();
    for (const auto& host : slurm->hosts) reading.hosts.emplace(story.roster.resolve(host));
  }
  reading.knows_all_hosts = slurm || story.roster.knows_every_rank();
  reading.is_dated = story.earliest || story.latest;
  reading.has_network_victims = story.has({LineRole::unanswered});
  reading.lead = best_lead(story, evidence, live, reading);
  for (const JobLog& log : evidence.logs) {
    if (!log.problem.empty()) reading.unread.push_back(fmt::format("{}: {}", log.path, log.problem));
  }
  describe_job(story, evidence, live, reading);
  if (reading.lead.kind == VerdictClass::healthy && !reading.unread.empty())
    reading.lead = {.sentence = reading.lead.sentence + " as far as its logs were read",
                    .advice = "Give the logs whole."};
  return reading;
}

}  // namespace starctl
