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

// The planned NICs. Without planned cables: the active ports at the profile's rate or more, or else the fastest ones.
std::vector<Nic> known_nics_in_use(const Host& host);

// Like `known_nics_in_use`, but reports an error or a skip if there is no NIC to check.
std::vector<Nic> nics_in_use(const Host& host, std::optional<LinkLayer> layer = {});

// The subject for a link fault, which either end or the cable may cause. It is the planned port, if `name` (an RDMA
// port, an interface or a PCI address) belongs to one.
[[nodiscard]] Findings::Subject on_link(const Host& host, const std::string& name);

Judgement<Cluster> each_nic(void (*judge)(const Host&, const Nic&), std::optional<LinkLayer> layer = {});

// A command's result for the NIC's interface. Null, after reporting an error, if it is not known.
template <class T>
const T* answer_for(const Host& host, const Nic& nic, const Fact<PerInterface<T>>& answers) {
  const bool asked = answers && answers->contains(nic.interface);
  if (asked && answers->at(nic.interface)) return &*answers->at(nic.interface);
  const Error unasked{"it is not a physical interface",
                      "Read the setting on its physical function, and waive this check.", ErrorKind::not_installed};
  const Error& otherwise = answers ? unasked : answers.error();
  host.on(nic.interface).error(asked ? answers->at(nic.interface).error() : otherwise);
  return nullptr;
}

// The interfaces that have addresses, on planes where the host has several. If none, reports an error or a skip.
std::vector<const Interface*> rails_of(const Host& host);

// The counters of the NICs in use, by port or interface. For pasted output, all of its counters.
std::map<std::string, const std::map<std::string, Counter>*> counters_in_use(const Host& host);

}  // namespace starctl::checks
