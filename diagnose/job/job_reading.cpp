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

MaybeLead first_of(std::initializer_list<MaybeLead> leads) {
  for (const MaybeLead& lead : leads) {
    if (lead) return lead;
  }
  return std::nullopt;
}

MaybeLead if_firm(const MaybeLead& lead) { return lead && lead->basis != Basis::place ? lead : std::nullopt; }

MaybeLead slurms_word(const Story& story) {
  if (!story.slurm || story.slurm->state < SlurmState::out_of_memory) return std::nullopt;
  const bool is_memory = story.slurm->state == SlurmState::out_of_memory;
  Culprit culprit = culprit_at(is_memory ? CulpritKind::process : CulpritKind::host, "", {}, Basis::symptom);
  culprit.evidence = {"Slurm's state for the job is " + story.slurm->state_name + "."};
  if (is_memory)
    return Lead{VerdictClass::application,
                Basis::stated,
                {culprit},
                "the job used up its memory and was killed",
                "Ask for more memory, or use less."};
  return Lead{VerdictClass::host,
              Basis::symptom,
              {culprit},
              "one of the job's hosts stopped answering Slurm",
              "`sinfo -R` names it."};
}

bool made_steps_to_the_end(const Story& story) {
  return story.latest && std::any_of(story.steps.begin(), story.steps.end(), [&](const Event& step) {
           return step->time && *step->time + kLongestPauseBetweenSteps >= story.latest;
         });
}

Lead without_a_cause(const Story& story, const JobEvidence& evidence) {
  const std::string more =
      "Give each host's kernel log (`dmesg -T`) as well, and run the job with NCCL_DEBUG=INFO and the flight recorder.";
  if (story.outcome == JobOutcome::succeeded)
    return {VerdictClass::healthy, Basis::stated, {}, "the job ran to its end"};
  if (story.outcome == JobOutcome::stopped && made_steps_to_the_end(story))
    return {VerdictClass::undetermined,
            Basis::place,
            {},
            "Slurm stopped the job while it was making steps, which proves no fault",
            "Give it more time, or resume it from its checkpoint."};
  std::string sentence = "the logs show neither an end nor a failure";
  if (!story.is_about_a_job())
    sentence = evidence.dumps.empty() ? "the logs hold no line of a job, and no fault"
                                      : "no rank lags behind the others in the flight recorder";
  if (story.outcome == JobOutcome::stopped)
    sentence = "Slurm stopped the job, which proves no fault, and nothing shows that it was still making steps";
  if (story.outcome == JobOutcome::running) sentence = "the job still runs, and no rank stands out";
  if (story.outcome == JobOutcome::failed)
    sentence = story.with({LineRole::timeout}).empty()
                   ? "the job failed, and its logs hold no cause"
                   : "ranks timed out waiting for each other, and their logs hold no cause";
  return {VerdictClass::undetermined, Basis::place, {}, sentence, more};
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
    const auto hosts = cause.hosts();
    return std::any_of(hosts.begin(), hosts.end(),
                       [&](const std::string& host) { return other.hosts().contains(host); });
  };
  if (mismatch) return cause.kind == VerdictClass::network || !shares_a_host(*mismatch);
  const bool is_only_the_kernels =
      std::all_of(causes.stated.begin(), causes.stated.end(), [](const Event& each) { return each->is_of_kernel(); });
  return is_only_the_kernels && peer && peer->kind == VerdictClass::network &&
         peer->culprits.front().confidence >= confidence_of(Basis::inferred) && !shares_a_host(*peer);
}

Lead best_lead(const Story& story, const JobEvidence& evidence, const JobOnHosts& live, JobReading& reading) {
  const MaybeLead recorded = flight_recorder(evidence.dumps, story.roster);
  const MaybeLead peer = named_peer(story);
  const MaybeLead silent = silent_ranks(story);
  const MaybeLead place = first_of({recorded, ras_status(story), late_ranks(story), odd_ranks(live), peer, silent});
  std::set<std::string> located;
  for (const MaybeLead& lead : {place, peer}) {
    if (lead) located.merge(lead->hosts());
  }
  const Causes causes = find_causes(story, located);
  reading.set_aside = causes.set_aside;
  if (story.outcome == JobOutcome::succeeded) return lasting_fault(story).value_or(without_a_cause(story, evidence));

  const bool is_running = story.outcome == JobOutcome::running;
  const MaybeLead mount = stalled_mount(live, is_running, located);
  const MaybeLead mismatch = first_of({mismatched_collectives(story), if_firm(recorded)});
  MaybeLead cause = first_fault(story, causes, Basis::stated, located);
  if (cause && is_contradicted(*cause, causes, mismatch, peer)) {
    reading.set_aside.push_back("Not the cause, as the job's own lines point elsewhere: " +
                                std::exchange(cause, std::nullopt)->culprits.front().evidence.front());
  }
  const MaybeLead lead =
      first_of({is_running ? mount : std::nullopt, cause, mismatch, odd_transport(story), slurms_word(story),
                first_fault(story, causes, Basis::symptom, located), if_firm(peer), mount, if_firm(silent), place});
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
  const bool has_ras = std::any_of(evidence.logs.begin(), evidence.logs.end(),
                                   [](const JobLog& log) { return log.path.ends_with(":ras"); });
  reading.about.push_back(describe_activity(live));
  reading.about.push_back(fmt::format("Kept: each process's state and kernel stack, {} and {}.",
                                      has_ras ? "NCCL's RAS status" : "no RAS status (NCCL did not answer)",
                                      evidence.dumps.empty() ? "no flight-recorder dump (no rank gave one)"
                                                             : counted(evidence.dumps.size(), "flight-recorder dump")));
  reading.without_dump = ranks_without_dump(evidence, live);
  reading.is_safe_to_cancel =
      std::any_of(live.begin(), live.end(), [](const auto& host) { return !host.second.processes.or_empty().empty(); });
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
  if (const auto job = evidence.slurm ? read_slurm_job(*evidence.slurm) : Error{}) slurm = *job;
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
  reading.has_network_victims = !story.with({LineRole::unanswered}).empty();
  reading.lead = best_lead(story, evidence, live, reading);
  for (const JobLog& log : evidence.logs) {
    if (!log.problem.empty()) reading.unread.push_back(fmt::format("{}: {}", log.path, log.problem));
  }
  describe_job(story, evidence, live, reading);
  if (reading.lead.kind == VerdictClass::healthy && !reading.unread.empty())
    reading.lead = {VerdictClass::undetermined,
                    Basis::place,
                    {},
                    reading.lead.sentence + " as far as its logs were read",
                    "Give the logs whole."};
  return reading;
}

}  // namespace starctl
