#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.h"
#include "inventory/design/inventory_builder.h"

namespace starctl {

// Each GPU has k ports, one to each level. A switch connects n GPUs, and n switches of each adjacent level. Levels 0 to
// L form separate smaller cubes, and each of those has `size` = n^L switches on level L.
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
  InventoryBuilder builder(cube);
  builder.start_plane(plane);

  std::vector<DeviceId> below;
  for (int level = 0, size = 1; level < k; ++level, size *= n) {
    const Role role = std::array{Role::leaf, Role::spine, Role::core}.at(std::min(level, 2));
    const auto switches = builder.add_switches(role, gpus / n, level > 2 ? fmt::format("core{}-", level) : "");
    for (int gpu = 0; gpu < gpus; ++gpu) {
      const std::string port = plane.plane.transport == Transport::infiniband
                                   ? fmt::format("mlx5_{}", gpu % kGpusPerServer * k + level)
                                   : fmt::format("nic{}p{}", gpu % kGpusPerServer, level);
      builder.connect_server(gpu / kGpusPerServer, port, switches[gpu / (size * n) * size + gpu % size],
                             gpu / size % n);
    }
    for (int lower = 0; lower < std::ssize(below); ++lower) {
      const int size_below = size / n;
      const int first = lower / size * size + lower % size_below * n;
      for (int link = 0; link < n; ++link)
        builder.connect_switches(below[lower], (level == 1 ? n : 2 * n) + link, switches[first + link],
                                 n + lower / size_below % n);
    }
    below = switches;
  }
  return std::move(builder).finish();
}

}  // namespace starctl
