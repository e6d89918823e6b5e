#include "configure/device_plan.h"

#include "configure/bgp_settings.h"
#include "configure/bond_settings.h"
#include "configure/later_changes.h"
#include "configure/port_settings.h"
#include "configure/queue_settings.h"
#include "configure/rail_settings.h"
#include "configure/sonic_settings.h"
#include "configure/tuning_settings.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl::configure {
namespace {

// An empty file is listed too, since its being there tells what the driver can do.
constexpr std::string_view kFileSteps = R"sh(first_lines() {
  for file; do [ ! -r "$file" ] || echo "$file:"; done
  grep -sHm1 . "$@" || true
}
step files first_lines /proc/sys/net/ipv4/conf/*/rp_filter /proc/sys/net/ipv4/conf/*/arp_* /proc/sys/net/ipv4/ip_forward \
  /proc/sys/net/ipv4/fib_multipath_hash_* /proc/sys/kernel/numa_balancing /sys/class/net/*/ecn/roce_?p/enable/* \
  /sys/class/infiniband/*/tc/*/traffic_class /sys/devices/system/cpu/cpufreq/policy*/scaling_governor
)sh";

bool is_linux(const Device& device) { return device.is_host() || device.os == Os::linux; }

std::optional<Error> why_unread(const Subject& subject) {
  const DeviceFacts& facts = subject.facts();
  if (!facts.login) return facts.login.error();
  if (facts.lost) return facts.lost;
  if (!facts.interfaces) return facts.interfaces.error();
  if (subject.device().is_host() || port_table_of(facts) != nullptr) return std::nullopt;
  return facts.looks.contains(Look::health) ? facts.looks.at(Look::health).error() : not_collected();
}

void add_other_system(const Subject& subject, DevicePlan& plan) {
  for (const ManagedPort& port : managed_ports(subject)) {
    if (add_if_absent(subject, port, plan.settings)) continue;
    for (Setting& setting : wants_of(subject, port, std::nullopt).all())
      add_on(port, std::move(setting), plan.settings);
    const PortQos& qos = port.now.qos;
    for (Setting& setting : queue_wants_of(subject, port, qos).all()) {
      if (setting.from || (qos.dscp && setting.name.starts_with("dscp")))
        add_on(port, std::move(setting), plan.settings);
    }
  }
  for (const PlannedPeer& peer : subject.device().asn ? planned_peers(subject) : std::vector<PlannedPeer>())
    add_on(
        peer.port,
        {"bgp_peer", std::nullopt, to_string(peer.address), plan.sessions.contains(peer.port.id), SettingStep::routing},
        plan.settings);
  for (Setting& setting : plan.settings)
    setting.obstacle = fmt::format("starctl cannot apply settings to {}", name_of(subject.device().os));
}

void add_operational_state(const Subject& subject, DevicePlan& plan) {
  const PortTable* table = port_table_of(subject.facts());
  std::map<std::string, bool> sessions;
  for (const BgpSession& each : table != nullptr ? table->bgp.or_empty() : std::vector<BgpSession>())
    sessions[each.peer] = each.is_up();
  for (const ManagedPort& port : managed_ports(subject)) {
    if (port.now.state == LinkState::up) plan.linked.insert(port.id);
    std::vector<std::string> names = {port.now.name};
    if (const auto& far = subject.inventory()[peer_of(port.id)].address) names.push_back(to_string(far->ip));
    for (const InterfaceAddress& own : port.now.addresses) {
      if (const auto far = point_to_point_peer(own)) names.push_back(to_string(*far));
    }
    for (const auto& name : names) {
      if (sessions.contains(name)) plan.sessions.try_emplace(port.id, sessions.at(name));
    }
  }
  for (const PortId port : subject.inventory().ports_of(subject.id)) {
    if (subject.intent.isolated.contains(cable_of(port)))
      plan.notes.push_back(subject.inventory()[port].name + " is isolated, and is left alone");
  }
}

// The subject keeps the answers.
DevicePlan plan_from(Subject& subject, std::vector<Captured> answers) {
  const Device& device = subject.device();
  DevicePlan plan{.device = subject.id, .name = device.name, .unread = why_unread(subject)};
  subject.answers = std::move(answers);
  if (!plan.unread && is_linux(device) && find_item(subject.answers, "links") == nullptr)
    plan.unread = Error{"its login gives no shell"};
  if (plan.unread) return plan;
  const std::string files = subject.answer("files");
  for (const auto line : split_lines(files))
    subject.files[std::string(line.substr(0, line.find(':')))] = text_after(line, ":");

  add_operational_state(subject, plan);
  if (!is_linux(device)) {
    device.os == Os::sonic ? add_sonic(subject, plan) : add_other_system(subject, plan);
  } else {
    add_linux_ports(subject, plan.settings);
    add_linux_queues(subject, plan);
    if (!device.is_host()) add_linux_routing(subject, plan.settings);
  }
  if (device.is_host()) {
    add_bonds(subject, plan.settings);
    add_rails(subject, plan);
    add_tuning(subject, plan);
  }
  std::stable_sort(plan.settings.begin(), plan.settings.end(),
                   [](const Setting& a, const Setting& b) { return a.step < b.step; });
  return plan;
}

}  // namespace

std::string state_steps(const Subject& subject) {
  const Device& device = subject.device();
  if (why_unread(subject)) return "";
  const std::string frr = device.asn ? frr_steps() : "";
  if (!is_linux(device)) return device.os == Os::sonic ? ConfigDb::steps() + frr + later_change_steps(subject) : "";
  return fmt::format("{}{}{}{}{}", kFileSteps, linux_port_steps(subject), linux_queue_steps(subject),
                     device.is_host() ? rail_steps() + tuning_steps(subject) : frr, later_change_steps(subject));
}

DevicePlan plan_device(Subject subject, std::vector<Captured> answers) {
  return plan_from(subject, std::move(answers));
}

Reversal plan_reversal(Subject subject, std::vector<Captured> answers) {
  const DevicePlan now = plan_from(subject, std::move(answers));
  return reversal_of(subject, now);
}

}  // namespace starctl::configure
