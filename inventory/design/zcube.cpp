#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.h"
#include "inventory/design/inventory_builder.h"

namespace starctl {

// Each level L has n^(k-1) switches. They form copies of ZCube(n, L+1), each with n^L switches at its top.
Result<Inventory> generate_zcube(const Design& design, int n, int k) {
  constexpr int kGpusPerServer = 8;
  if (std::pow(n, k) * (2 * k - 1) > kMostGeneratedCables)
    return Error{"the design has more than " + counted(kMostGeneratedCables, "cable")};
  const auto gpus = static_cast<int>(std::lround(std::pow(n, k)));
  Design cube = design;
  cube.servers = (gpus + kGpusPerServer - 1) / kGpusPerServer;
  cube.planes.resize(1);
  PlaneDesign& plane = cube.planes.front();
  plane.dual = false;
  plane.uplink_speed = plane.plane.speed.value_or(plane.uplink_speed);
  InventoryBuilder floor(cube);
  floor.start_plane(plane);

  std::vector<DeviceId> below;
  for (int level = 0, tops = 1; level < k; ++level, tops *= n) {
    const Role role = std::array{Role::leaf, Role::spine, Role::core}.at(std::min(level, 2));
    const auto switches = floor.add_switches(role, gpus / n, level > 2 ? fmt::format("core{}-", level) : "");
    for (int gpu = 0; gpu < gpus; ++gpu) {
      const std::string port = plane.plane.transport == Transport::infiniband
                                   ? fmt::format("mlx5_{}", gpu % kGpusPerServer * k + level)
                                   : fmt::format("nic{}p{}", gpu % kGpusPerServer, level);
      floor.connect_server(gpu / kGpusPerServer, port, switches[gpu / (tops * n) * tops + gpu % tops], gpu / tops % n);
    }
    for (int lower = 0; lower < std::ssize(below); ++lower) {
      const int tops_below = tops / n;
      const int first = lower / tops * tops + lower % tops_below * n;
      for (int link = 0; link < n; ++link)
        floor.connect_switches(below[lower], (level == 1 ? n : 2 * n) + link, switches[first + link],
                               n + lower / tops_below % n);
    }
    below = switches;
  }
  return std::move(floor).finish();
}

}  // namespace starctl
