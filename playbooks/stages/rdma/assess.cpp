#include "playbooks/stages/rdma/stage.h"

namespace starctl {

Strength RdmaStage::strength(std::string_view /*check*/, const Inventory& /*inventory*/) const {
  Strength strength = size_strength(sizes, Bytes{kDefaultTransferBytes});
  if (iterations) strength.at_least("count of iterations", *iterations, with_separators(*iterations));
  if (!iterations) strength.lasts("timed transfer", duration);
  strength.at_least("number of queue pairs", queue_pairs, fmt::to_string(queue_pairs));
  for (const Pattern pattern : patterns) strength.includes(fmt::format("{} pattern", name_of(pattern)));
  for (const RdmaOperation operation : operations) strength.includes(fmt::format("RDMA {}", name_of(operation)));
  for (const Measure measure : measures) strength.includes(fmt::format("{} test", name_of(measure)));
  if (both_ways) strength.includes("traffic both ways at once");
  if (memory != MemoryKind::host) strength.includes("use of GPU memory");
  return strength;
}

}  // namespace starctl
