#include "devices/linux/linux_configuration.h"

#include "core/text.h"
#include "devices/linux/frr_settings.h"
#include "devices/parsing/captured_items.h"
#include "evidence/device_facts.h"

namespace starctl::embedded {
std::string_view read_kernel_settings_script();
}  // namespace starctl::embedded

namespace starctl::configure {

namespace {

// Each switch gets its own ECMP hash seed. The tier is in the top bits, so two tiers never have the same seed.
std::uint32_t seed_for(const Device& device) {
  std::uint32_t hash = 2166136261U;
  for (const char letter : device.name) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return static_cast<std::uint32_t>(device.role) << 24U | hash >> 8U;
}

void add_hashing(const Snapshot& snapshot, std::vector<Setting>& settings) {
  const auto add = [&](const char* name, const char* file, const std::string& value, bool matches) {
    auto setting = file_setting(snapshot, name, fmt::format("/proc/sys/net/ipv4/fib_multipath_hash_{}", file), value,
                                SettingStep::routing);
    if (setting) settings.emplace_back(*setting).matches = setting->matches || matches;
    return setting.has_value();
  };
  // Policy 1 also hashes the L4 ports, but it reuses a hash that came with the packet. So policy 3 is preferred.
  const bool hashes_ports = snapshot.file("/proc/sys/net/ipv4/fib_multipath_hash_policy") == "1";
  const bool has_fields = add("ecmp.hash_fields", "fields", "55", hashes_ports);
  add("ecmp.hash_policy", "policy", has_fields ? "3" : "1", hashes_ports);
  add("ecmp.hash_seed", "seed", fmt::to_string(seed_for(snapshot.device())),
      snapshot.file("/proc/sys/net/ipv4/fib_multipath_hash_seed") != "0" && !shares_hash_seed(snapshot));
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
  if (auto forwarding =
          file_setting(snapshot, "ip.forwarding", "/proc/sys/net/ipv4/ip_forward", "1", SettingStep::routing))
    settings.push_back(std::move(*forwarding));
  add_hashing(snapshot, settings);
  add_frr(snapshot, daemon_setting(snapshot), settings);
}

class LinuxConfiguration : public SwitchConfiguration {
 public:
  std::string read_steps(const Snapshot& snapshot) const override {
    return fmt::format("{}{}{}{}{}", embedded::read_kernel_settings_script(), linux_port_steps(snapshot),
                       linux_queue_steps(snapshot), frr_steps(snapshot), linux_change_steps(snapshot));
  }

  void add_settings(const Snapshot& snapshot, DevicePlan& plan) const override {
    if (find_item(snapshot.answers, "links") == nullptr) {
      plan.unread = Error{"its login does not start a shell"};
      return;
    }
    add_linux_ports(snapshot, plan.settings);
    add_linux_queues(snapshot, plan);
    if (!snapshot.device().is_host()) add_linux_routing(snapshot, plan.settings);
  }

  PresentValueReader present_values(const Snapshot& /*snapshot*/) const override {
    return with_frr_values(present_on_linux);
  }

  std::vector<std::string> save_commands(const std::vector<Setting>& settings) const override {
    return frr_save_commands(settings);
  }

  FilesByName native_files(const Device& device, const std::vector<Setting>& settings) const override {
    return frr_files(device, settings);
  }
};

}  // namespace

const SwitchConfiguration& linux_configuration() {
  static const LinuxConfiguration configuration;
  return configuration;
}

}  // namespace starctl::configure
