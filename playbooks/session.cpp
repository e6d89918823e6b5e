#include "playbooks/session.h"

#include "devices/fleet/scheduler.h"
#include "playbooks/judge/digest.h"

namespace starctl {

Session::Session(const RunPlan& run_plan, PoolOptions options, NodeNames node_names, Tick tick)
    : plan(run_plan),
      facts(empty_facts(run_plan)),
      node_names_(std::move(node_names)),
      pool_(std::move(options)),
      fleet(pool_, plan.inventory, false,
            {[this](Record record) {
               if (on_record) on_record(record);
               if (const auto digested = digest(plan.inventory, std::move(record), facts); !digested)
                 throw std::logic_error(digested.error().message);
             },
             tick ? std::move(tick) : [](const Activity& /*activity*/) {}}) {}

bool Session::reread_devices(const std::vector<DeviceId>& hosts, const std::vector<DeviceId>& switches) {
  facts = empty_facts(plan);
  if (!node_names_.empty()) fleet.record(NodeNameMap{write_node_names(node_names_)});
  if (!fleet.log_in_again(hosts, switches)) return false;
  auto connected = hosts;
  std::erase_if(connected, [&](DeviceId host) { return !facts[host].login; });
  return fleet.capture(connected, [&](DeviceId host) { return capture_plan_of(plan, host); });
}

void Session::add_scheduler(const std::vector<DeviceId>& hosts, bool is_needed, LiveState& live) {
  const auto& named = plan.inventory.operations.scheduler;
  if (!named && !is_needed) return;
  const SchedulerKind kind = named ? named->kind : SchedulerKind::slurm;
  const auto make_scheduler = kind == SchedulerKind::slurm ? make_slurm : make_kubernetes;
  auto state = make_scheduler(pool_, plan.inventory)->read(plan.inventory.names_of(hosts));
  if (!named && !state) return;
  live.scheduler_kind = kind;
  live.scheduler = std::move(state);
}

}  // namespace starctl
