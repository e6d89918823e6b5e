#pragma once

#include "diagnose/job/hypothesis.h"

namespace starctl {

// The lines that may be the first cause.
struct Causes {
  Events stated;
  Events symptoms;
  std::vector<std::string> set_aside;  // lines that look like a cause, each with the reason why it is not
};

// `located` are the hosts where the failure began, according to the other ranks' errors.
Causes find_causes(const JobTimeline& timeline, const std::set<std::string>& located);

// The earliest fault among the stated causes or the symptoms, as `basis` selects, with every host that had it.
std::optional<Hypothesis> first_fault(const JobTimeline& timeline, const Causes& causes, Basis basis,
                                      const std::set<std::string>& located);

// A host that found no RDMA device falls back to sockets, and cannot talk to the hosts that use RDMA.
std::optional<Hypothesis> socket_fallback(const JobTimeline& timeline);

}  // namespace starctl
