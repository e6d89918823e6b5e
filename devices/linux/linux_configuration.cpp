#include "devices/linux/linux_configuration.h"

#include "core/escape.h"
#include "core/text.h"
#include "devices/host/network/nic_settings.h"
#include "devices/linux/frr_settings.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl::embedded {
std::string_view read_kernel_settings_script();
}  // namespace starctl::embedded

namespace starctl::configure {

namespace {

PortQos dcb_answers(const Snapshot& snapshot, const ManagedPort& port) {
  PortQos qos;
  if (const auto pfc = read_pfc_priorities({"", snapshot.answer("dcb pfc " + port.now.name)})) qos.pfc = *pfc;
  const auto app = output_of(snapshot.answers, "dcb app " + port.now.name);
  if (const auto map = app ? read_dscp_map({"", std::string(*app)}) : app.error()) qos.dscp = *map;
  return qos;
}

void add_dcb_commands(const ManagedPort& port, const PortQos& now, QueueSettings& wants) {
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
  if (wants.ecn) wants.ecn->obstacle = "starctl does not manage the queueing disciplines of a Linux switch";
  wants.watchdog.reset();
}

// NVIDIA's driver provides these files. If they are missing, the checks report it.
void add_adapter_files(const Snapshot& snapshot, const ManagedPort& port, const PortQos& now,
                       const QueueSettings& wants, std::vector<Setting>& settings) {
  const Plane& plane = snapshot.inventory().plane_of(port.id);
  const bool states_ecn = snapshot.profile().nic.ecn == true && (plane.qos || snapshot.profile().is_named());
  Priorities marked = snapshot.intent.pfc_priorities[index_of(snapshot.inventory()[cable_of(port.id)].plane)];
  if (marked.empty()) marked = wants.pfc ? wants.paused : now.pfc.value_or(Priorities());
  if (marked.empty()) marked = {wants.priority};
  if (!states_ecn) marked.clear();
  for (const auto priority : marked) {
    for (const auto& [role, point] : {std::pair("notify", "np"), {"react", "rp"}}) {
      if (auto setting =
              file_setting(snapshot, fmt::format("ecn.{}.{}", role, priority),
                           fmt::format("/sys/class/net/{}/ecn/roce_{}/enable/{}", port.now.name, point, priority), "1",
                           SettingStep::queues))
        add_to_port(port, std::move(*setting), settings);
    }
  }
  const RdmaPort* rdma = find_rdma_port(snapshot.inventory(), port.id, snapshot.facts());
  if (rdma == nullptr || !has_traffic_class(plane)) return;
  const std::string path = fmt::format("/sys/class/infiniband/{}/tc/{}/traffic_class", rdma->device, rdma->number);
  const std::string wanted = fmt::to_string(traffic_class_of(wants.dscp));
  if (auto setting = file_setting(snapshot, "traffic_class", path, wanted, SettingStep::queues)) {
    const std::string before(text_after(setting->from.value_or(""), "Global tclass="));
    setting->from = before.empty() ? std::nullopt : std::optional(before);
    setting->matches = before == wanted;
    setting->undo = fmt::format("echo {} >{}", shell_quote(before.empty() ? "-1" : before), shell_quote(path));
    add_to_port(port, std::move(*setting), settings);
  }
}

std::string linux_queue_steps(const Snapshot& snapshot) {
  std::string steps;
  for (const ManagedPort& port : managed_ports(snapshot)) {
    const bool is_tuned = snapshot.device().is_host() && snapshot.profile().is_named() && has_queues(snapshot, port);
    if (!is_tuned && queue_settings_of(snapshot, port, {}).all().empty()) continue;
    for (const std::string tool : {"dcb pfc ", "dcb app "})
      steps +=
          fmt::format("step {} {}show dev {}\n", shell_quote(tool + port.now.name), tool, shell_quote(port.now.name));
  }
  return steps;
}

void add_linux_queues(const Snapshot& snapshot, DevicePlan& plan) {
  for (const ManagedPort& port : managed_ports(snapshot)) {
    if (!has_queues(snapshot, port)) continue;
    PortQos now = dcb_answers(snapshot, port);
    now.ecn = port.now.qos.ecn;
    QueueSettings wants = queue_settings_of(snapshot, port, now);
    add_dcb_commands(port, now, wants);
    for (Setting& setting : wants.all()) {
      if (setting.command.empty() && setting.obstacle.empty()) {
        plan.gaps.push_back(fmt::format("{}.{}: `dcb` does not show it", port.name, setting.name));
      } else {
        add_to_port(port, std::move(setting), plan.settings);
      }
    }
    if (snapshot.device().is_host()) add_adapter_files(snapshot, port, now, wants, plan.settings);
  }
}

// Each switch gets its own ECMP hash seed. The tier is in the top bits, so two tiers never have the same seed.
std::uint32_t seed_for(const Device& device) {
  return static_cast<std::uint32_t>(device.role) << 24U | name_hash(device.name) >> 8U;
}

std::string hash_file(Family family, const char* name) {
  return fmt::format("/proc/sys/net/{}/fib_multipath_hash_{}", name_of(family), name);
}

void add_forwarding(const Snapshot& snapshot, Family family, std::vector<Setting>& settings) {
  const bool is_ipv4 = family == Family::ipv4;
  const auto add = [&](std::string name, const std::string& file, const std::string& value, bool matches) {
    auto setting = file_setting(snapshot, std::move(name), file, value, SettingStep::routing);
    if (setting) settings.emplace_back(*setting).matches = setting->matches || matches;
    return setting.has_value();
  };
  add(is_ipv4 ? "ip.forwarding" : "ipv6.forwarding",
      is_ipv4 ? "/proc/sys/net/ipv4/ip_forward" : "/proc/sys/net/ipv6/conf/all/forwarding", "1", false);
  // Policy 1 hashes the L4 ports too, but reuses a hash that came with the packet. So policy 3 is preferred. It hashes
  // the fields in a bit mask, and 55 selects both addresses, the protocol and both ports.
  const std::string group = is_ipv4 ? "ecmp." : "ecmp.ipv6_";
  const bool hashes_ports = snapshot.file(hash_file(family, "policy")) == "1";
  const bool has_fields = add(group + "hash_fields", hash_file(family, "fields"), "55", hashes_ports);
  add(group + "hash_policy", hash_file(family, "policy"), has_fields ? "3" : "1", hashes_ports);
}

// Both address families use this one seed.
void add_hash_seed(const Snapshot& snapshot, std::vector<Setting>& settings) {
  auto seed = file_setting(snapshot, "ecmp.hash_seed", hash_file(Family::ipv4, "seed"),
                           fmt::to_string(seed_for(snapshot.device())), SettingStep::routing);
  if (seed) settings.emplace_back(*seed).matches = seed->matches || (seed->from != "0" && !shares_hash_seed(snapshot));
}

void add_linux_routing(const Snapshot& snapshot, std::vector<Setting>& settings) {
  if (const auto loopback = snapshot.device().loopback) {
    const std::string address = to_string(InterfaceAddress{*loopback});
    const LinkPort* lo = port_table_of(snapshot.facts())->find("lo");
    const bool matches = lo != nullptr && std::ranges::count(lo->addresses, InterfaceAddress{*loopback}) > 0;
    settings.push_back({"loopback.address", matches ? std::optional(address) : std::nullopt, address, matches,
                        SettingStep::addresses, fmt::format("ip address replace {} dev lo", address),
                        fmt::format("ip address flush dev lo to {}", address)});
  }
  if (!snapshot.device().asn) return;
  for (const Family family : routed_families(snapshot)) add_forwarding(snapshot, family, settings);
  add_hash_seed(snapshot, settings);
  add_frr(snapshot, daemon_setting(snapshot), settings);
}

std::string linux_setting_steps(const Snapshot& snapshot) {
  return fmt::format("{}{}{}{}{}", embedded::read_kernel_settings_script(), linux_port_steps(snapshot),
                     linux_queue_steps(snapshot), frr_steps(snapshot), linux_change_steps(snapshot));
}

void add_linux_settings(const Snapshot& snapshot, DevicePlan& plan) {
  if (find_item(snapshot.answers, "links") == nullptr) {
    plan.unread = Error{"its login does not start a shell"};
    return;
  }
  add_linux_ports(snapshot, plan.settings);
  add_linux_queues(snapshot, plan);
  if (!snapshot.device().is_host()) add_linux_routing(snapshot, plan.settings);
}

PresentValueReader linux_values(const Snapshot& /*snapshot*/) { return with_frr_values(present_on_linux); }

}  // namespace

const SwitchConfiguration& linux_configuration() {
  static const SwitchConfiguration configuration{
      linux_setting_steps, add_linux_settings, linux_values, frr_save_commands, {}, frr_files};
  return configuration;
}

}  // namespace starctl::configure
