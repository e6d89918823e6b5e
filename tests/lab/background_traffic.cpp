#include "tests/lab/background_traffic.h"

#include <fcntl.h>
#include <netdb.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <climits>
#include <thread>

#include "core/os/fd.h"
#include "core/os/files.h"
#include "core/text.h"
#include "inventory/topology.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/shell.h"

namespace starctl::lab {
namespace {

constexpr const char* kDiscardPort = "9";
constexpr int kFirstPortTried = 20'000;
constexpr int kMostPortsTried = 500;
constexpr std::uint64_t kTrialPackets = 20;
constexpr Micros kBetweenPackets{150};

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

AddressList resolve(PortId port, const std::string& service) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  const int failure = getaddrinfo(to_string(fabric_address_of(port)).c_str(), service.c_str(), &hints, &found);
  return {failure == 0 ? found : nullptr, freeaddrinfo};
}

std::optional<std::pair<PortId, PortId>> hosts_across(const Inventory& inventory, PortId egress) {
  const Topology topology(inventory, inventory[cable_of(egress)].plane);
  const DeviceId near = inventory.device_at(egress);
  const DeviceId far = topology.far_device(egress);
  std::vector<PortId> ports;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    if (inventory.owner(id_at<PortId>(i)).is_host() && topology.has(cable_of(id_at<PortId>(i))))
      ports.push_back(id_at<PortId>(i));
  }
  for (const PortId from : ports) {
    for (const PortId to : ports) {
      const DeviceId first = topology.far_device(from);
      const DeviceId last = topology.far_device(to);
      const bool can_cross =
          to == peer_of(egress) ||
          topology.distance(first, near) + 1 + topology.distance(last, far) == topology.distance(first, last);
      if (can_cross && inventory.device_at(from) != inventory.device_at(to)) return std::pair(from, to);
    }
  }
  return std::nullopt;
}

std::uint64_t packets_sent_by(const Inventory& inventory, PortId port) {
  constexpr std::size_t kSentPacketsColumn = 10;
  const auto table = read_file(fmt::format("/proc/{}/net/dev", pid_of(inventory.device_at(port))), Bytes{1 << 20});
  for (const auto line : split_lines(table ? std::string_view(*table) : "")) {
    const auto words = split_words(line);
    if (words.size() > kSentPacketsColumn && words[0] == interface_of(inventory, port) + ":")
      return parse_number<std::uint64_t>(words[kSentPacketsColumn]).value_or(0);
  }
  return 0;
}

[[noreturn]] void send_for_ever(const Fd& socket, const addrinfo& to, std::size_t bytes, Speed rate, bool in_bursts) {
  const std::string payload(bytes, 'x');
  const double per_tick =
      rate.bytes_a_second() / static_cast<double>(bytes) * std::chrono::duration<double>(kBetweenPackets).count();
  const auto started = Clock::now();
  double credit = 0;
  for (auto next = started;; next = std::max(next + kBetweenPackets, Clock::now() - Millis(1))) {
    if (in_bursts && (next - started) % Millis(4000) > Millis(1500)) std::this_thread::sleep_for(Millis(2500));
    for (credit += per_tick; credit >= 1; --credit)
      sendto(socket.get(), payload.data(), bytes, MSG_DONTWAIT, to.ai_addr, to.ai_addrlen);
    std::this_thread::sleep_until(next);
  }
}

}  // namespace

Result<pid_t> start_background_traffic(const Inventory& inventory, PortId egress, Speed rate, bool in_bursts) {
  constexpr std::size_t kHeaderBytes = 48;
  const auto ends = inventory.owner(egress).is_host() ? std::nullopt : hosts_across(inventory, egress);
  if (!ends) return Error{"no traffic between two hosts leaves a switch by " + inventory.target_of(egress)};
  const Fd own_network(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC));
  const Fd hosts_network(
      open(fmt::format("/proc/{}/ns/net", pid_of(inventory.device_at(ends->first))).c_str(), O_RDONLY | O_CLOEXEC));
  const AddressList to = resolve(ends->second, kDiscardPort);
  for (int port = kFirstPortTried; port < kFirstPortTried + kMostPortsTried; ++port) {
    const AddressList from = resolve(ends->first, std::to_string(port));
    if (setns(hosts_network.get(), CLONE_NEWNET) != 0) return Error{"cannot enter the host: " + errno_text(errno)};
    const Fd sender(socket(from->ai_family, SOCK_DGRAM, 0));
    setns(own_network.get(), CLONE_NEWNET);
    const int traffic_class = traffic_class_of(Plane::kUsualDscp);
    setsockopt(sender.get(), IPPROTO_IP, IP_TOS, &traffic_class, sizeof traffic_class);
    setsockopt(sender.get(), IPPROTO_IPV6, IPV6_TCLASS, &traffic_class, sizeof traffic_class);
    if (bind(sender.get(), from->ai_addr, from->ai_addrlen) != 0) continue;
    const std::uint64_t before = packets_sent_by(inventory, egress);
    for (std::uint64_t i = 0; i < kTrialPackets; ++i) sendto(sender.get(), "", 0, 0, to->ai_addr, to->ai_addrlen);
    if (packets_sent_by(inventory, egress) < before + kTrialPackets) continue;
    const pid_t child = fork();
    if (child != 0) return child > 0 ? Result<pid_t>(child) : Error{errno_text(errno)};
    setsid();
    close_range(0, sender.get() - 1, 0);
    close_range(sender.get() + 1, UINT_MAX, 0);
    send_for_ever(sender, *to, mtu_of(inventory, ends->first) - kHeaderBytes, rate, in_bursts);
  }
  return Error{"no flow was found that leaves by " + inventory.target_of(egress)};
}

}  // namespace starctl::lab
