#pragma once

#include "checks/baseline.h"

namespace starctl::checks {

// An RDMA port that jobs rely on.
struct Nic {
  const RdmaPort* port = nullptr;
  std::string interface {};  // the physical one, where the port belongs to a bond
  std::optional<PortId> planned{};
};

// The host's ports on RoCE and InfiniBand planes, within the run's selection.
std::vector<PortId> planned_rdma_ports(const Host& host);
inline const RdmaPort* rdma_port_behind(const Host& host, PortId port) {
  return find_rdma_port(host.cluster.inventory, port, host.facts);
}

// Those of the plan; or, on a host that has no cables in the plan, those up at the profile's rate or else its fastest.
std::vector<Nic> known_nics_in_use(const Host& host);

// The same; or none, after an error or a skip, where there are none to judge.
std::vector<Nic> nics_in_use(const Host& host, std::optional<LinkLayer> layer = {});

// For what a NIC sees of its link, and either end or the cable may cause: the plan's port, where `name` (an RDMA port,
// an interface or a PCI address) stands for one.
[[nodiscard]] Findings::Subject on_link(const Host& host, const std::string& name);

Judgement<Cluster> each_nic(void (*judge)(const Host&, const Nic&));
Judgement<Cluster> each_roce_nic(void (*judge)(const Host&, const Nic&));

// What a command said of the NIC's interface. Null, after an error, where that is not known.
template <class T>
const T* answer_for(const Host& host, const Nic& nic, const Fact<PerInterface<T>>& answers) {
  const bool asked = answers && answers->contains(nic.interface);
  if (asked && answers->at(nic.interface)) return &*answers->at(nic.interface);
  const Error unasked{"it is no physical interface", "Read the setting on its physical function, and waive this.",
                      ErrorKind::not_installed};
  host.on(nic.interface).error(asked ? answers->at(nic.interface).error() : (answers ? unasked : answers.error()));
  return nullptr;
}

// The addressed interfaces of a host that has several on one plane. None, after an error or a skip, on other hosts.
std::vector<const Interface*> rails_of(const Host& host);

// The counters of the NICs in use, by port or interface; or all that a pasted file has.
std::map<std::string, const std::map<std::string, Counter>*> counters_in_use(const Host& host);

}  // namespace starctl::checks
