#include "playbooks/stages/stage_base.h"

namespace starctl {

Strength traffic_strength(DataTransport carrier, const Inventory& inventory) {
  const bool has_rdma = std::ranges::any_of(inventory.planes(),
                                            [](const Plane& plane) { return plane.transport != Transport::ethernet; });
  const bool avoids_rdma = carrier == DataTransport::tcp || carrier == DataTransport::steered;
  return has_rdma && !avoids_rdma ? Strength().includes("RDMA traffic") : Strength();
}

Strength size_strength(const std::vector<Bytes>& sizes, Bytes usual) {
  const Bytes largest = sizes.empty() ? usual : std::ranges::max(sizes);
  return Strength().at_least("largest message", static_cast<double>(largest.count), to_string(largest));
}

}  // namespace starctl
