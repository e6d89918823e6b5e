#include "configure/queue_settings.h"

#include "core/escape.h"
#include "core/text.h"
#include "devices/host/network/nic_settings.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl::configure {
namespace {

bool has_queues(const Subject& subject, const ManagedPort& port) {
  return !port.now.name.empty() && !port.now.is_virtual &&
         subject.inventory().plane_of(port.id).transport == Transport::roce;
}

bool states_class(const Plane& plane) { return plane.qos || plane.dscp; }

Setting switch_on(const char* name, std::optional<bool> is_on) {
  return {name, is_on ? std::optional(*is_on ? "on" : "off") : std::nullopt, "on", is_on.value_or(false),
          SettingStep::queues};
}

Setting pfc_want(const Plane& plane, const Priorities& stated, const std::optional<Priorities>& now,
                 QueueWants& wants) {
  std::set<std::uint64_t> paused(stated.begin(), stated.end());
  if (stated.empty() && now) paused.insert(now->begin(), now->end());
  paused.insert(wants.priority);
  if (plane.is_lossless()) wants.paused = {paused.begin(), paused.end()};
  const auto text = [](const Priorities& list) { return list.empty() ? "off" : priority_list(list); };
  return {"pfc", now ? std::optional(text(*now)) : std::nullopt, text(wants.paused), now == wants.paused,
          SettingStep::queues};
}

PortQos dcb_answers(const Subject& subject, const ManagedPort& port) {
  PortQos qos;
  if (const auto pfc = pfc_in({"", subject.answer("dcb pfc " + port.now.name)})) qos.pfc = *pfc;
  const auto app = output_of(subject.answers, "dcb app " + port.now.name);
  if (const auto map = app ? dscp_map_in({"", std::string(*app)}) : app.error()) qos.dscp = *map;
  return qos;
}

void give_dcb_commands(const ManagedPort& port, const PortQos& now, QueueWants& wants) {
  const std::string device = " dev " + shell_quote(port.now.name);
  if (auto& map = wants.map; map && now.dscp) {
    const auto entry = [&](const char* verb, std::uint64_t priority) {
      return fmt::format("dcb app {}{} dscp-prio {}:{}", verb, device, wants.dscp, priority);
    };
    const auto before = now.dscp->at(wants.dscp);
    map->command = entry("replace", wants.priority);
    map->undo = before ? entry("replace", *before) : entry("del", wants.priority);
  }
  if (auto& pfc = wants.pfc; pfc && now.pfc) {
    const auto pause = [&](const Priorities& priorities) {
      std::string command = fmt::format("dcb pfc set{} prio-pfc all:off", device);
      for (const auto priority : priorities) command += fmt::format(" {}:on", priority);
      return command;
    };
    pfc->command = pause(wants.paused);
    pfc->undo = pause(*now.pfc);
  }
  if (wants.ecn) wants.ecn->obstacle = "a Linux switch's queueing disciplines are left to its owner";
  wants.watchdog.reset();
}

// These files are of NVIDIA's driver. Where they are missing, the checks say so.
void add_adapter_files(const Subject& subject, const ManagedPort& port, const PortQos& now, const QueueWants& wants,
                       std::vector<Setting>& settings) {
  const Plane& plane = subject.inventory().plane_of(port.id);
  const bool states_ecn = subject.profile().nic.ecn == true && (plane.qos || subject.profile().is_named());
  Priorities marked = subject.intent.stated_priorities[index_of(subject.inventory()[cable_of(port.id)].plane)];
  if (marked.empty()) marked = wants.pfc ? wants.paused : now.pfc.value_or(Priorities());
  if (marked.empty()) marked = {wants.priority};
  for (const auto priority : states_ecn ? marked : Priorities()) {
    for (const auto& [role, point] : {std::pair("notify", "np"), {"react", "rp"}}) {
      if (auto setting =
              file_setting(subject, fmt::format("ecn.{}.{}", role, priority),
                           fmt::format("/sys/class/net/{}/ecn/roce_{}/enable/{}", port.now.name, point, priority), "1",
                           SettingStep::queues))
        add_on(port, std::move(*setting), settings);
    }
  }
  const RdmaPort* rdma = find_rdma_port(subject.inventory(), port.id, subject.facts());
  if (rdma == nullptr || !states_class(plane)) return;
  const std::string path = fmt::format("/sys/class/infiniband/{}/tc/{}/traffic_class", rdma->device, rdma->number);
  const std::string wanted = fmt::to_string(traffic_class_of(wants.dscp));
  if (auto setting = file_setting(subject, "traffic_class", path, wanted, SettingStep::queues)) {
    const std::string before(text_after(setting->from.value_or(""), "Global tclass="));
    setting->from = before.empty() ? std::nullopt : std::optional(before);
    setting->holds = before == wanted;
    setting->undo = fmt::format("echo {} >{}", shell_quote(before.empty() ? "-1" : before), shell_quote(path));
    add_on(port, std::move(*setting), settings);
  }
}

}  // namespace

std::string priority_list(const Priorities& priorities) {
  std::vector<std::string> numbers;
  numbers.reserve(priorities.size());
  for (const auto priority : priorities) numbers.push_back(fmt::to_string(priority));
  return join(numbers, ",");
}

std::vector<Setting> QueueWants::all() const {
  std::vector<Setting> settings;
  for (const auto* each : {&map, &pfc, &ecn, &watchdog}) {
    if (each->has_value()) settings.push_back(each->value());
  }
  return settings;
}

QueueWants queue_wants_of(const Subject& subject, const ManagedPort& port, const PortQos& now) {
  const PlaneId id = subject.inventory()[cable_of(port.id)].plane;
  const Plane& plane = subject.inventory()[id];
  const bool is_host = subject.device().is_host();
  const Priorities& stated = is_host ? subject.profile().nic.pfc_priorities : Priorities();
  const Trust usual_trust = states_class(plane) ? Trust::dscp : Trust::pcp;
  QueueWants wants{plane.dscp.value_or(Plane::kUsualDscp), subject.intent.priority_of(id)};
  if (!has_queues(subject, port)) return wants;
  // A rollback must read what the inventory has stopped stating, too.
  if ((is_host ? subject.profile().nic.trust.value_or(usual_trust) : usual_trust) == Trust::dscp ||
      subject.was_applied(fmt::format("{}.dscp.{}", port.name, wants.dscp))) {
    const auto before = now.dscp.value_or(DscpMap()).at(wants.dscp);
    wants.map = {fmt::format("dscp.{}", wants.dscp),
                 before ? std::optional(fmt::format("priority {}", *before)) : std::nullopt,
                 fmt::format("priority {}", wants.priority), before == wants.priority, SettingStep::queues};
  }
  if (plane.qos || !stated.empty() || subject.was_applied(port.name + ".pfc"))
    wants.pfc = pfc_want(plane, stated, now.pfc, wants);
  if (plane.qos && !is_host)
    wants.ecn = switch_on("ecn", now.ecn ? std::optional(now.ecn->contains(wants.priority)) : std::nullopt);
  if (plane.qos == Qos::lossless && !is_host) wants.watchdog = switch_on("pfc_watchdog", now.watchdog);
  return wants;
}

std::string linux_queue_steps(const Subject& subject) {
  std::string steps;
  for (const ManagedPort& port : managed_ports(subject)) {
    const bool is_tuned = subject.device().is_host() && subject.profile().is_named() && has_queues(subject, port);
    if (!is_tuned && queue_wants_of(subject, port, {}).all().empty()) continue;
    for (const std::string tool : {"dcb pfc ", "dcb app "})
      steps +=
          fmt::format("step {} {}show dev {}\n", shell_quote(tool + port.now.name), tool, shell_quote(port.now.name));
  }
  return steps;
}

void add_linux_queues(const Subject& subject, DevicePlan& plan) {
  for (const ManagedPort& port : managed_ports(subject)) {
    if (!has_queues(subject, port)) continue;
    PortQos now = dcb_answers(subject, port);
    now.ecn = port.now.qos.ecn;
    QueueWants wants = queue_wants_of(subject, port, now);
    give_dcb_commands(port, now, wants);
    for (Setting& setting : wants.all()) {
      if (setting.command.empty() && setting.obstacle.empty()) {
        plan.gaps.push_back(fmt::format("{}.{}: `dcb` does not show it", port.name, setting.name));
      } else {
        add_on(port, std::move(setting), plan.settings);
      }
    }
    if (subject.device().is_host()) add_adapter_files(subject, port, now, wants, plan.settings);
  }
}

}  // namespace starctl::configure
