#include "diagnose/job_verdict.h"

#include <algorithm>
#include <cctype>

#include "core/host_set.h"
#include "diagnose/job_hosts.h"
#include "inventory/scope.h"

namespace starctl {

namespace {

constexpr double kTrustInAFaultThatLogsDoNotName = 0.85;
constexpr double kMostTrustInAFaultThatHasGone = 0.6;
constexpr std::size_t kMostFlappedSuspects = 3;

// It keeps a host's name as it is.
std::string as_sentence(std::string text) {
  for (const std::string_view word :
       {"the ", "rank", "a ", "at ", "by ", "its ", "no ", "one ", "each ", "links ", "hosts "}) {
    if (text.starts_with(word)) text[0] = static_cast<char>(std::toupper(text[0]));
  }
  return text + ".";
}

class JobJudge {
 public:
  JobJudge(const Inventory& inventory, const ClusterFacts& facts, const JobReading& job, const std::string& rerun)
      : inventory_(inventory), facts_(facts), job_(job), lead_(job.lead), rerun_(rerun) {
    const auto hosts = planned_hosts_of(inventory, job);
    if (auto scope = hosts.empty() ? Error{} : Scope::of(inventory, {fold_host_set(hosts)})) paths_ = std::move(*scope);
    for (Culprit& culprit : lead_.culprits) name_cable(culprit);
  }

  Verdict judge(ClusterCase cluster, const std::vector<Finding>& findings) {
    std::vector<Accusation> causes;
    std::vector<Accusation> beside;
    for (Accusation& each : cluster.accusations) (may_be_the_cause(each) ? causes : beside).push_back(std::move(each));
    add_flapped(cluster.flapped, causes, beside);
    std::stable_partition(causes.begin(), causes.end(),
                          [&](const Accusation& each) { return is_where_logs_point(each); });
    for (Accusation& each : causes) corroborate(each);
    cluster.accusations = causes;
    Verdict verdict = reach_verdict(inventory_, cluster, findings, rerun_);
    if (causes.empty()) follow_the_logs(cluster, verdict);
    if (!causes.empty() && job_.outcome == JobOutcome::succeeded) verdict.summary += " The job itself ran to its end.";
    for (const Accusation& each : beside) {
      verdict.beside.push_back(each.culprit);
      verdict.beside.back().evidence.insert(verdict.beside.back().evidence.begin(),
                                            fmt::format("The {} {}.", describe(each.culprit), each.charge));
    }
    verdict.job = job_.about;
    verdict.set_aside = job_.set_aside;
    verdict.unmeasured.insert(verdict.unmeasured.begin(), job_.unread.begin(), job_.unread.end());
    if (job_.is_safe_to_cancel)
      verdict.actions.push_back({ActionKind::cancel, "job " + job_.id, cancelling_advice(), "scancel " + job_.id});
    return verdict;
  }

 private:
  std::string cancelling_advice() const {
    if (job_.without_dump.empty()) return "It is safe to cancel: what that destroys is kept in the run folder.";
    std::vector<std::string> ranks;
    ranks.reserve(job_.without_dump.size());
    for (const JobRank rank : job_.without_dump) ranks.push_back(fmt::to_string(rank));
    return fmt::format(
        "Cancelling loses the flight recorder of {}{}, which gave no dump when asked. All else is kept in the run "
        "folder.",
        ranks.size() == 1 ? "rank " : "ranks ", fold_host_set(ranks));
  }

  // A log names a port by its interface or by its RDMA device.
  void name_cable(Culprit& culprit) const {
    const auto host = culprit.kind == CulpritKind::link ? inventory_.find_device(culprit.device) : std::nullopt;
    for (const PortId port : host ? inventory_.ports_of(*host) : std::span<const PortId>()) {
      const RdmaPort* rdma = find_rdma_port(inventory_, port, facts_[*host]);
      if (inventory_[*host].local_name(inventory_[port].name) != culprit.port &&
          (rdma == nullptr || rdma->device != culprit.port))
        continue;
      culprit.port = inventory_[port].name;
      culprit.peer_device = inventory_.owner(peer_of(port)).name;
      culprit.peer_port = inventory_[peer_of(port)].name;
      return;
    }
  }

  bool is_on_its_paths(const Accusation& accusation) const {
    if (!paths_) return true;
    const auto* device = std::get_if<DeviceId>(&accusation.part);
    const bool is_of_a_host = device != nullptr && inventory_[*device].is_host();
    return std::visit([&](auto part) { return paths_->has(part); }, accusation.part) &&
           (is_of_a_host || paths_->hosts().size() > 1);
  }

  bool is_where_logs_point(const Accusation& accusation) const {
    const auto hosts = lead_.hosts();
    return hosts.contains(accusation.culprit.device) || hosts.contains(accusation.culprit.peer_device);
  }

  bool may_be_the_cause(const Accusation& accusation) const {
    if (!is_on_its_paths(accusation)) return false;
    const bool is_there = is_where_logs_point(accusation);
    // What the kernel logged at the job's time has been weighed with the job's own lines.
    if (accusation.is_only_logged && job_.is_dated && !is_there) return false;
    if (lead_.kind == VerdictClass::healthy) return !accusation.is_only_logged;
    if (lead_.kind == VerdictClass::application)
      return lead_.basis == Basis::symptom && is_there && accusation.culprit.kind == CulpritKind::gpu &&
             !accusation.is_only_logged;
    if (lead_.kind == VerdictClass::undetermined)
      return is_there
                 ? !(accusation.is_only_logged && job_.is_dated && accusation.blames == VerdictClass::network)
                 : lead_.culprits.empty() || (accusation.blames == VerdictClass::network && job_.has_network_victims);
    const bool is_open = lead_.basis != Basis::stated || lead_.hosts().empty();
    const bool is_same_part =
        lead_.culprits.front().kind == accusation.culprit.kind && lead_.culprits.front().kind != CulpritKind::host;
    return accusation.blames == lead_.kind ? is_open || (is_there && is_same_part)
                                           : lead_.basis == Basis::inferred && is_there;
  }

  // A counter of flaps has no time, so it convicts only where the job's failure fits and few cables compete.
  void add_flapped(std::vector<Accusation> flapped, std::vector<Accusation>& causes,
                   std::vector<Accusation>& beside) const {
    std::erase_if(flapped, [&](const Accusation& each) { return !is_on_its_paths(each); });
    const bool fits = causes.empty() && job_.outcome != JobOutcome::succeeded && flapped.size() <= kMostFlappedSuspects;
    for (Accusation& each : flapped) {
      const bool is_network = lead_.kind == VerdictClass::network || job_.has_network_victims;
      const bool is_unexplained =
          lead_.kind == VerdictClass::undetermined && lead_.culprits.empty() && job_.outcome == JobOutcome::failed;
      const bool convicts = fits && may_be_the_cause(each) &&
                            (is_network || (is_unexplained && each.culprit.confidence >= kOftenFlapped));
      if (convicts) each.culprit.confidence /= static_cast<double>(flapped.size());
      if (convicts || (beside.size() < 2 * kMostFlappedSuspects && job_.outcome != JobOutcome::succeeded))
        (convicts ? causes : beside).push_back(std::move(each));
    }
  }

  void corroborate(Accusation& accusation) const {
    Culprit& culprit = accusation.culprit;
    const bool agrees = is_where_logs_point(accusation) || lead_.kind == accusation.blames;
    if (!agrees && job_.outcome != JobOutcome::succeeded) culprit.confidence *= kTrustInAFaultThatLogsDoNotName;
    if (!agrees || lead_.culprits.empty()) return;
    const Culprit& logged = lead_.culprits.front();
    if (is_where_logs_point(accusation) && lead_.kind == accusation.blames)
      culprit.confidence = std::max(culprit.confidence, logged.confidence);
    culprit.evidence.insert(culprit.evidence.end(), logged.evidence.begin(), logged.evidence.end());
  }

  void follow_the_logs(const ClusterCase& cluster, Verdict& verdict) {
    const bool is_whole = verdict.unmeasured.empty();
    verdict.kind = lead_.kind == VerdictClass::healthy && !is_whole ? VerdictClass::undetermined : lead_.kind;
    verdict.culprits = lead_.culprits;
    verdict.summary = as_sentence(lead_.sentence + cleared(cluster, is_whole));
    for (Culprit& culprit : verdict.culprits) {
      if (lead_.kind == VerdictClass::network && lead_.basis == Basis::inferred && cluster.has_cleared_cables)
        culprit.confidence = std::min(culprit.confidence, kMostTrustInAFaultThatHasGone);
    }
    if (lead_.advice.empty()) return;
    ActionKind kind = lead_.kind == VerdictClass::application ? ActionKind::fix : ActionKind::repair;
    if (lead_.kind == VerdictClass::undetermined) kind = ActionKind::measure;
    const auto hosts = lead_.hosts();
    std::string part =
        hosts.size() == 1 ? target_of(lead_.culprits.front()) : fold_host_set({hosts.begin(), hosts.end()});
    if (hosts.empty()) part = lead_.kind == VerdictClass::network ? "the fabric" : "the job's hosts";
    const bool is_the_jobs = kind == ActionKind::fix || (kind == ActionKind::measure && hosts.empty());
    const bool has_been_probed =
        cluster.has_cleared_cables && lead_.basis == Basis::inferred && lead_.kind == VerdictClass::network;
    verdict.actions.insert(
        verdict.actions.begin(),
        {kind, is_the_jobs ? "the job" : part,
         has_been_probed ? "Read the switches' logs from that time, and run the job again." : lead_.advice,
         kind == ActionKind::fix ? "" : next_command()});
  }

  // Without an inventory, the next step is to give one.
  std::string next_command() const { return inventory_.devices().empty() ? rerun_ + " -i INVENTORY" : rerun_; }

  std::string cleared(const ClusterCase& cluster, bool is_whole) const {
    if (lead_.kind == VerdictClass::network)
      return cluster.has_cleared_cables ? "; the cables that were probed are clean now" : "";
    if (lead_.kind == VerdictClass::host || (!cluster.has_cleared_cables && !cluster.has_cleared_hosts)) return "";
    std::string what = cluster.has_cleared_cables ? "the network" : "the hosts";
    if (cluster.has_cleared_cables && cluster.has_cleared_hosts) what += " and the hosts";
    return fmt::format("; no fault that could cause it was found in {}{}", what,
                       is_whole ? "" : ", as far as that could be measured");
  }

  const Inventory& inventory_;
  const ClusterFacts& facts_;
  const JobReading& job_;
  Lead lead_;
  const std::string& rerun_;
  std::optional<Scope> paths_;  // empty where the job's hosts are not all known
};

}  // namespace

Verdict reach_job_verdict(const Inventory& inventory, const ClusterFacts& facts, ClusterCase cluster,
                          const std::vector<Finding>& findings, const JobReading& job, const std::string& rerun) {
  return JobJudge(inventory, facts, job, rerun).judge(std::move(cluster), findings);
}

}  // namespace starctl
