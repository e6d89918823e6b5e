#include "playbooks/watch/probe_session.h"

#include <random>

#include "diagnose/probe_rows.h"
#include "playbooks/judge/digest.h"
#include "playbooks/report/reporting.h"
#include "playbooks/stages/sweep/stage.h"
#include "probes/sweep.h"
#include "reports/json.h"

namespace starctl {

ProbeSession::ProbeSession(const RunPlan& plan, const PoolOptions& access, const RunOptions& options, bool keeps_shells,
                           Session::Tick tick)
    : session(plan, access, options.node_names, std::move(tick)),
      plan_(plan),
      probe_port_(options.probe_port),
      keeps_shells_(keeps_shells) {
  session.on_record = [this](const Record& record) {
    const auto* contact = std::get_if<Contact>(&record);
    const auto device =
        contact != nullptr && contact->error ? plan_.inventory.find_device(contact->device) : std::nullopt;
    if (device && session.facts[*device].login) lost_at_[*device] = Clock::now();
    const auto* count = std::get_if<CountRecord>(&record);
    if (count != nullptr && is_cable_evidence(*count)) packets += {count->sent, count->sent - count->received};
    (count != nullptr ? counts_ : setup_records_).push_back(record);
  };
}

std::unique_ptr<Prober> ProbeSession::start(const TelemetrySample& sample) {
  std::map<DeviceId, Error> absent = sample.unreachable;
  for (const auto& [id, time] : lost_at_) {
    if (!may_answer(id, sample))
      absent.try_emplace(id, Error{"its connection was lost", "", ErrorKind::connection_lost});
  }
  drop_monitor();
  setup_records_.clear();
  counts_.clear();
  auto hosts = plan_.scope.hosts();
  auto switches = plan_.scope.switches();
  for (auto* devices : {&hosts, &switches}) std::erase_if(*devices, [&](DeviceId id) { return absent.contains(id); });
  for (const DeviceId id : switches) {
    if (keeps_shells_ && plan_.inventory[id].has_login() && plan_.inventory[id].has_shell())
      session.fleet.pool().keep_shell(target_for(plan_.inventory[id]));
  }
  session.reread_devices(hosts, switches);
  for (const auto& [id, why] : absent) session.fleet.record(Contact{plan_.inventory[id].name, why});
  for (const Stage& stage : plan_.playbook.stages) session.fleet.record(StageMark{stage.name, true});
  Judge so_far(plan_, session.facts);
  so_far.judge(plan_.playbook.stages.front());
  sweep_scope_ = std::make_unique<SweepScope>(plan_.inventory, plan_.scope, session.facts, so_far.hosts());
  auto prober = make_prober(session.fleet, so_far.cluster_for(plan_.playbook.stages.back()), probe_port_);
  prober_ = prober.get();
  return prober;
}

void ProbeSession::drop_monitor() {
  monitor_.reset();
  sweeper_.reset();
  prober_ = nullptr;
  located_at_.reset();
}

void ProbeSession::start_monitor(const TelemetrySample& sample) {
  auto prober = start(sample);
  monitor_ = std::make_unique<LossMonitor>(*sweep_scope_, session.facts, std::move(prober));
  monitor_->find_flows();
}

void ProbeSession::run_sweep(const TelemetrySample& sample) {
  sweeper_ = start(sample);
  const Stage& stage = plan_.playbook.stages.back();
  if (!sweep(*sweep_scope_, session.facts, stage.as<SweepStage>()->probes, *sweeper_, std::random_device()()))
    session.fleet.record(StageMark{stage.name, false});
}

bool ProbeSession::may_answer(DeviceId device, const TelemetrySample& sample) const {
  return plan_.inventory[device].has_login() && !sample.unreachable.contains(device) &&
         (!lost_at_.contains(device) || lost_at_.at(device) < sample.taken);
}

RoundResult ProbeSession::round() {
  counts_.clear();
  session.facts.sweep.counts.clear();
  const RoundResult result = monitor_->round();
  located_at_ = result == RoundResult::located ? std::optional(Clock::now()) : std::nullopt;
  return result;
}

std::vector<Record> ProbeSession::evidence() const {
  auto records = setup_records_;
  records.insert(records.end(), counts_.begin(), counts_.end());
  return records;
}

Outcome ProbeSession::store(const std::vector<Record>& evidence, const Manifest& manifest,
                            const std::string& dir) const {
  RunPlan plan = plan_;
  plan.manifest = manifest;
  auto writer = RunWriter::create(dir, plan);
  if (!writer) return writer.error();
  ClusterFacts facts = empty_facts(plan);
  for (const Record& record : evidence) {
    writer->append(record);
    if (auto digested = digest(plan.inventory, record, facts); !digested) return digested;
  }
  writer->add_probes(write_probe_rows(plan.inventory, facts));
  writer->finish();
  if (writer->failure()) return *writer->failure();
  RunResult result = judge_run(plan, facts);
  result.dir = dir;
  return finish_run_dir(plan, result, digest_for_report(plan, facts, result), run_as_json(result));
}

std::size_t ProbeSession::hosts_connected() const {
  return std::ranges::count_if(plan_.scope.hosts(), [&](DeviceId id) { return !has_lost(id); });
}

}  // namespace starctl
