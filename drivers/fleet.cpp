#include "drivers/fleet.h"

#include <future>
#include <list>

#include "drivers/redact.h"
#include "formats/host_capture.h"
#include "formats/linux_switch.h"
#include "formats/system/system_capture.h"

namespace starctl {
namespace {

// The agent enforces a step's timeout itself; this is for its report to arrive.
constexpr Millis kAnswerMargin{2000};

Micros wall_clock() { return std::chrono::duration_cast<Micros>(std::chrono::system_clock::now().time_since_epoch()); }

}  // namespace

Target target_for(const Device& device) { return {device.name, device.address, device.user, !device.is_host()}; }

bool Fleet::log_in(const std::vector<DeviceId>& hosts, const std::vector<DeviceId>& switches) {
  for (const DeviceId host : hosts) {
    if (!inventory_[host].has_login()) continue;
    Target target = target_for(inventory_[host]);
    target.is_this_machine = local_;
    ++activity_.total;
    const auto started = [this, host](const Outcome& outcome) {
      ++activity_.done;
      record(Contact{inventory_[host].name, outcome ? std::nullopt : std::optional(outcome.error())});
    };
    agents_[host] = pool_.start_agent(target, started, [this, host](const Error& error) { lose(host, error); });
  }
  for (const DeviceId id : switches) {
    if (inventory_[id].has_login() && inventory_[id].runs_linux()) read_switch(id);
  }
  return wait("logging in");
}

void Fleet::read_switch(DeviceId id) {
  ++activity_.total;
  const Command command{std::string(linux_switch_command()), "", Bytes{kMaxCapturedBytes}};
  pool_.run(target_for(inventory_[id]), command, [this, id, started = Clock::now()](CommandResult result) {
    ++activity_.done;
    record(Contact{inventory_[id].name, result.failure});
    if (result.failure) return;
    Captured item{kSwitchPortsItem,
                  CaptureEnd::complete,
                  "ip -json address",
                  result.exit_status,
                  std::move(result.out),
                  std::move(result.err),
                  {},
                  std::chrono::duration_cast<Micros>(Clock::now() - started)};
    redact(item, pool_.options().passwords);
    record(Capture{inventory_[id].name, {std::move(item)}});
  });
}

bool Fleet::capture(const std::vector<DeviceId>& hosts, const std::function<CapturePlan(DeviceId)>& plan_of) {
  for (const DeviceId host : hosts) {
    if (!captured_.insert(host).second) continue;
    const CapturePlan plan = plan_of(host);
    const Millis timeout = std::max(pool_.options().timeout, plan.counter_interval + kAnswerMargin / 4);
    const auto gathered = std::make_shared<Capture>(Capture{.device = inventory_[host].name, .asked = wall_clock()});
    const auto keep = [this, gathered](Message reply) {
      auto* item = std::get_if<Captured>(&reply);
      if (item == nullptr) return;
      if (item->name == kClockItem) gathered->clock_answered = wall_clock();
      redact(*item, pool_.options().passwords);
      gathered->items.push_back(std::move(*item));
    };
    submit(host, {CaptureRequest{host_capture_items(plan), timeout}, timeout + kAnswerMargin, keep,
                  [this, gathered](const Outcome& /*outcome*/) { record(std::move(*gathered)); }});
  }
  return wait("reading hosts");
}

bool Fleet::read_bmcs(const std::vector<DeviceId>& hosts, const BmcAccess& access) {
  const PoolOptions& options = pool_.options();
  auto waiting = hosts;
  std::erase_if(waiting, [&](DeviceId host) { return inventory_[host].bmc.empty(); });
  Activity activity{"reading BMCs", 0, waiting.size()};
  std::atomic<bool> stop{false};
  std::list<std::future<BmcCapture>> running;
  while (!running.empty() || (!waiting.empty() && !stop)) {
    for (; !waiting.empty() && running.size() < options.fanout && !stop; waiting.pop_back())
      running.push_back(std::async(std::launch::async, [&, host = waiting.back()] {
        return read_bmc(inventory_[host], access, options.timeout, stop);
      }));
    running.front().wait_for(Millis(20));
    running.remove_if([&](std::future<BmcCapture>& reading) {
      if (reading.wait_for(Millis(0)) != std::future_status::ready) return false;
      ++activity.done;
      record(reading.get());
      return true;
    });
    hooks_.tick(activity);
    stop = options.interrupted && options.interrupted();
  }
  return !stop;
}

void Fleet::ask(DeviceId host, Message request, Millis expected_time, std::function<void(Message)> on_reply,
                std::function<void()> on_success) {
  if (lost_.contains(host)) return;
  const auto finished = [on_success = std::move(on_success)](const Outcome& outcome) {
    if (outcome && on_success) on_success();
  };
  submit(host, {std::move(request), expected_time + pool_.options().timeout + kAnswerMargin, std::move(on_reply),
                finished, false});
}

void Fleet::submit(DeviceId host, AgentRequest request) {
  ++activity_.total;
  request.on_finished = [this, host, then = std::move(request.on_finished)](const Outcome& outcome) {
    ++activity_.done;
    if (!outcome) lose(host, outcome.error());
    then(outcome);
  };
  pool_.request(agents_.at(host), std::move(request));
}

void Fleet::lose(DeviceId host, const Error& error) {
  if (lost_.insert(host).second) record(Contact{inventory_[host].name, error});
}

bool Fleet::wait(std::string what) {
  activity_.what = std::move(what);
  const bool finished = pool_.wait([this] { hooks_.tick(activity_); });
  activity_ = {};
  return finished;
}

}  // namespace starctl
