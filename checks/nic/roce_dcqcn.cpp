#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_roce_dcqcn(const Cluster& cluster, Findings& findings) {
  struct Tuned {
    DeviceId host;
    Nic nic;
    const Dcqcn* dcqcn;
  };
  std::vector<Tuned> all;
  Norm<std::string> norm;
  for (const DeviceId id : cluster.hosts) {
    const Host host = host_in(cluster, id, findings);
    const auto nics = nics_in_use(host, LinkLayer::ethernet);
    if (nics.empty() || !host.has(host.facts.dcqcn)) continue;
    for (const Nic& nic : nics) {
      const auto found = host.facts.dcqcn->find(nic.interface);
      if (found == host.facts.dcqcn->end() || found->second.parameters.empty()) {
        host.on(nic.interface).skip("this driver does not show its DCQCN parameters");
        continue;
      }
      all.push_back({id, nic, &found->second});
      for (const auto& [name, value] : found->second.parameters) norm.add(nic.port->model + name, value);
    }
  }
  for (const auto& [host, nic, dcqcn] : all) {
    std::vector<std::string> expected;
    std::vector<std::string> observed;
    for (const auto& [name, value] : dcqcn->parameters) {
      const auto usual = norm.usual(nic.port->model + name);
      if (usual == value) continue;
      expected.push_back(fmt::format("{} {}", name, usual.value_or("the same on all")));
      observed.push_back(fmt::format("{} {}", name, value));
    }
    if (all.size() == 1) findings.on(host, nic.interface).skip("there is no other to compare with");
    if (all.size() > 1)
      findings.on(host, nic.interface)
          .advise(observed.empty(), join(expected, ", "), observed.empty() ? "as on most" : join(observed, ", "));
  }
}

}  // namespace

Check roce_dcqcn() {
  return {{.id = "roce.dcqcn",
           .weight = Weight::tuning,
           .summary = "every RoCE port has the DCQCN parameters of most ports of its model",
           .reads = "The files in ecn/roce_np and ecn/roce_rp under /sys/class/net.",
           .why = "A sender that backs off less than the others takes their bandwidth; one that backs off more is a "
                  "straggler.",
           .remedy = "Write the fleet's value to that file, and to whatever sets it at boot.",
           .costly = Costly::qos,
           .blames = Blames::nic},
          judge_roce_dcqcn};
}

}  // namespace starctl::checks
