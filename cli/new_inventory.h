#pragma once

#include <string>

#include "cli/output.h"
#include "reports/inventory_summary.h"

namespace starctl {

// Where `generate`, `import` and `discover` put what they made.
struct DestinationFlags {
  std::string dir;
  bool force = false;

  void add_to(CommandLine& command);
  Outcome require() const;
};

// Writes cluster.yaml and cables.csv, and prints the notes and a summary. A file that differs needs --force.
Result<Exit> deliver(const Inventory& inventory, Production production, const DestinationFlags& destination,
                     const OutputFlags& output);

}  // namespace starctl
