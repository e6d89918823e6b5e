#include <algorithm>

#include "core/text.h"
#include "reports/documents/synopsis.h"
#include "reports/page/pictures.h"

namespace starctl {
namespace {

constexpr std::size_t kMostNamedTiles = 96;

struct RackTile {
  std::string name;
  Status worst = Status::skip;
  std::size_t devices = 0;
  std::vector<std::string> troubled{};
};

// A device counts with its cables. Where the plan has no racks, each device is a tile.
std::vector<RackTile> rack_tiles(const Inventory& plan, const PartHealth& health, bool has_racks) {
  std::map<std::string, RackTile> by_name;
  for (std::size_t i = 0; i < plan.devices().size(); ++i) {
    const Device& device = plan.devices()[i];
    Status status = health.devices[i];
    for (const PortId port : plan.ports_of(id_at<DeviceId>(i))) {
      if (device.is_host() || plan.is_trunk(cable_of(port))) status = worse_of(status, health[cable_of(port)]);
    }
    const std::string rack = device.rack.empty() ? "no rack" : device.rack;
    const std::string& name = has_racks ? rack : device.name;
    RackTile& tile = by_name.try_emplace(name, RackTile{name}).first->second;
    tile.worst = worse_of(tile.worst, status);
    ++tile.devices;
    if (status >= Status::warn) tile.troubled.push_back(device.name);
  }
  std::vector<RackTile> tiles;
  tiles.reserve(by_name.size());
  for (auto& [name, tile] : by_name) tiles.push_back(std::move(tile));
  std::sort(tiles.begin(), tiles.end(),
            [](const RackTile& a, const RackTile& b) { return natural_less(a.name, b.name); });
  return tiles;
}

}  // namespace

Html racks_picture(const RunReport& report, const PartHealth& health) {
  const bool has_racks =
      std::ranges::any_of(report.inventory.devices(), [](const Device& each) { return !each.rack.empty(); });
  const auto tiles = rack_tiles(report.inventory, health, has_racks);
  const bool is_dense = tiles.size() > kMostNamedTiles;
  Html drawn;
  std::vector<std::string> failing;
  for (const RackTile& tile : tiles) {
    if (tile.worst == Status::fail) failing.push_back(tile.name);
    const std::string detail = tile.troubled.empty() ? counted(tile.devices, "device") : first_few(tile.troubled, 2);
    drawn += is_dense ? html(R"(<i class="{}" title="{}: {}">{}</i>)", name_of(tile.worst), tile.name, detail,
                             sign_of(tile.worst))
                      : html(R"(<div class="{}"><b>{} {}</b>{}</div>)", name_of(tile.worst), sign_of(tile.worst),
                             tile.name, has_racks ? detail : "");
  }
  return html_figure(
      "Racks by health", html(R"(<div class="racks">{}</div>)", drawn),
      fmt::format("{}{}",
                  has_racks ? "Each rack shows the worst of its devices and their cables."
                            : "The plan names no racks, so each tile is a device with its cables.",
                  is_dense && !failing.empty() ? fmt::format(" Failing: {}.", first_few(failing, 24)) : ""));
}

}  // namespace starctl
