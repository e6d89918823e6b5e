#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_roce_dcqcn(const Cluster& cluster, Findings& findings) {
  struct PortSettings {
    DeviceId host;
    Nic nic;
    const Dcqcn* dcqcn;
  };
  std::vector<PortSettings> all;
  Norm<std::string> norm;
  for (const Host& host : hosts_in(cluster, findings)) {
    const auto nics = nics_in_use(host, LinkLayer::ethernet);
    if (nics.empty() || !host.has(host.facts.dcqcn)) continue;
    for (const Nic& nic : nics) {
      const auto found = host.facts.dcqcn->find(nic.interface);
      if (found == host.facts.dcqcn->end() || found->second.parameters.empty()) {
        host.on(nic.interface).skip("this driver does not show its DCQCN parameters");
        continue;
      }
      all.push_back({host.id, nic, &found->second});
      for (const auto& [name, value] : found->second.parameters) norm.add(nic.port->model + name, value);
    }
  }
  for (const auto& [host, nic, dcqcn] : all) {
    std::vector<std::string> expected;
    std::vector<std::string> observed;
    for (const auto& [name, value] : dcqcn->parameters) {
      const auto usual = norm.usual(nic.port->model + name);
      if (usual == value) continue;
      expected.push_back(fmt::format("{} {}", name, usual.value_or("equal on all ports")));
      observed.push_back(fmt::format("{} {}", name, value));
    }
    const std::string found = observed.empty() ? "as on most ports" : join(observed, ", ");
    if (all.size() == 1) return findings.on(host, nic.interface).skip("no other port to compare it with");
    findings.on(host, nic.interface).advise(observed.empty(), join(expected, ", "), found);
  }
}

}  // namespace

Check roce_dcqcn() {
  return {{.id = "roce.dcqcn",
           .weight = Weight::tuning,
           .summary = "every RoCE port has the same DCQCN parameters as most ports of its model",
           .reads = "The files in ecn/roce_np and ecn/roce_rp under /sys/class/net.",
           .why = "A sender that backs off less takes bandwidth from others. One that backs off more is a straggler.",
           .remedy = "Write the fleet's value to that file, and correct the script that sets it at boot.",
           .collector = OptionalCollector::qos,
           .blames = Blames::nic},
          judge_roce_dcqcn};
}

}  // namespace starctl::checks
