#pragma once

#include "diagnose/job/lead.h"

namespace starctl {

// The lines that may be the first cause.
struct Causes {
  Events stated;
  Events symptoms;
  std::vector<std::string> set_aside;  // what looks like one, and why it is not
};

// `located` are the hosts where the victims say that the failure began.
Causes find_causes(const Story& story, const std::set<std::string>& located);

// The first of these faults, with all that it struck.
std::optional<Lead> first_fault(const Story& story, const Causes& causes, Basis basis,
                                const std::set<std::string>& located);

// A host that found no RDMA device cannot talk to those that did.
std::optional<Lead> odd_transport(const Story& story);

}  // namespace starctl
