#pragma once

#include <vector>

#include "reports/model/report.h"

namespace starctl {

// The worst that a report says of each part. What was never tested is an error, and what no check judged a skip.
struct PartHealth {
  explicit PartHealth(const RunReport& report);

  Status operator[](DeviceId id) const { return devices[index_of(id)]; }
  Status operator[](CableId id) const { return cables[index_of(id)]; }

  std::vector<Status> devices;
  std::vector<Status> cables;
};

// A pass outranks a skip.
constexpr Status worse_of(Status a, Status b) { return a == Status::skip || (b != Status::skip && b > a) ? b : a; }

}  // namespace starctl
