#pragma once

#include "reports/model/configuration.h"

namespace starctl::configure {

// What a rollback would do to one device as it is now.
struct Reversal {
  // Each setting goes from its present value to the one before the apply. One with an obstacle is left alone.
  DevicePlan plan;
  std::set<std::string> still_needed{};  // left alone as the apply made them, because something else depends on them
  std::vector<std::string> unseen{};     // their present value could not be read

  std::set<std::string> left_alone() const {
    std::set<std::string> names;
    for (const Setting& each : plan.settings) {
      if (!each.obstacle.empty()) names.insert(each.name);
    }
    return names;
  }
};

}  // namespace starctl::configure
