#include <algorithm>
#include <deque>

#include "core/text.h"
#include "reports/documents/sections.h"
#include "reports/page/pictures.h"

namespace starctl {
namespace {

constexpr double kTopologyWidth = 960;
constexpr double kTierMargin = 95;
constexpr double kTierHeight = 110;
constexpr double kNodeHeight = 22;
constexpr std::size_t kMostNodesOfATier = 32;

class TopologyDrawing {
 public:
  TopologyDrawing(const Inventory& plan, const PartHealth& health) : plan_(plan), health_(health) {
    for (const Role role : {Role::core, Role::spine, Role::leaf, Role::host}) {
      if (auto devices = devices_in_role(plan, role); !devices.empty())
        tiers_.push_back({role, devices.size(), DeviceGroups(plan, devices, kMostNodesOfATier)});
    }
  }

  bool is_grouped() const {
    return std::ranges::any_of(tiers_, [](const Tier& tier) { return tier.groups.each() > 1; });
  }

  Html svg() const {
    const auto [paths, marks] = cables();
    return html(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="The topology">{}{}{}</svg>)", kTopologyWidth,
                y_of({tiers_.size() - 1, 0}) + 75, paths, nodes(), marks);
  }

 private:
  struct Tier {
    Role role;
    std::size_t count;
    DeviceGroups groups;
  };
  using Node = std::pair<std::size_t, std::size_t>;  // a tier, and a group in it

  Node node_of(DeviceId device) const {
    std::size_t tier = 0;
    while (!tiers_[tier].groups.of(device)) ++tier;
    return {tier, tiers_[tier].groups.of(device).value_or(0)};
  }
  double spacing(std::size_t tier) const {
    return (kTopologyWidth - kTierMargin - 30) / static_cast<double>(tiers_[tier].groups.size());
  }
  double x_of(Node node) const { return kTierMargin + (static_cast<double>(node.second) + 0.5) * spacing(node.first); }
  static double y_of(Node node) { return 20 + static_cast<double>(node.first) * kTierHeight; }

  // Returns the lines, and separately the status symbols, which are drawn on top.
  std::pair<Html, Html> cables() const {
    struct Bundle {
      Status worst = Status::skip;
      std::vector<std::string> faulty{};
    };
    std::map<std::pair<Node, Node>, Bundle> bundles;
    for (std::size_t i = 0; i < plan_.cables().size(); ++i) {
      const auto cable = id_at<CableId>(i);
      const Node a = node_of(plan_.device_at(ends_of(cable)[0]));
      const Node b = node_of(plan_.device_at(ends_of(cable)[1]));
      Bundle& bundle = bundles[{std::min(a, b), std::max(a, b)}];
      bundle.worst = worse_of(bundle.worst, health_[cable]);
      if (health_[cable] >= Status::error) bundle.faulty.push_back(plan_.describe(cable));
    }
    std::array<Html, 2> lines;
    Html marks;
    for (const auto& [ends, bundle] : bundles) {
      const auto [a, b] = ends;
      const bool is_marked = bundle.worst >= Status::error;
      lines.at(is_marked ? 1 : 0) += html(R"(<path class="wire {}" d="M{} {}L{} {}"/>)", name_of(bundle.worst), x_of(a),
                                          y_of(a), x_of(b), y_of(b));
      // The symbol is off centre, because lines cross in the middle.
      const double x = x_of(a) * 0.4 + x_of(b) * 0.6;
      const double y = y_of(a) * 0.4 + y_of(b) * 0.6;
      if (is_marked)
        marks += html(
            R"(<g class="node {}"><title>{}</title><circle cx="{}" cy="{}" r="8"/><text x="{}" y="{}">{}</text></g>)",
            name_of(bundle.worst), first_few(bundle.faulty, 4), x, y, x, y + 4, sign_of(bundle.worst));
    }
    return {lines[0] + lines[1], marks};
  }

  Html nodes() const {
    std::map<Node, Status> worst;
    for (std::size_t i = 0; i < plan_.devices().size(); ++i) {
      Status& status = worst.try_emplace(node_of(id_at<DeviceId>(i)), Status::skip).first->second;
      status = worse_of(status, health_.devices[i]);
    }
    Html drawn;
    for (const auto& [node, status] : worst) {
      const Tier& tier = tiers_[node.first];
      const double x = x_of(node);
      const double y = y_of(node);
      const double width = std::min(spacing(node.first) - 4, 110.0);
      const std::string name = shortened(tier.groups.first_name(node.second), 14);
      const bool fits = static_cast<double>(name.size() + 2) * 7.5 < width;
      if (node.second == 0)
        drawn += html(R"(<text class="tier" x="0" y="{}">{} ({})</text>)", y + 4, name_of(tier.role),
                      with_separators(tier.count));
      drawn += html(
          R"(<g class="node {}"><title>{}: {}</title><rect x="{}" y="{}" width="{}" height="{}" rx="4"/><text x="{}" y="{}">{} {}</text></g>)",
          name_of(status), tier.groups.name(node.second), name_of(status), x - width / 2, y - kNodeHeight / 2, width,
          kNodeHeight, x, y + 4, sign_of(status), fits ? name : "");
      if (!fits && (tier.role == Role::host || status >= Status::warn))
        drawn +=
            html(R"svg(<text class="label" transform="translate({} {}) rotate(45)">{}</text>)svg", x - 4, y + 22, name);
    }
    return drawn;
  }

  const Inventory& plan_;
  const PartHealth& health_;
  std::deque<Tier> tiers_;
};

constexpr std::size_t kMostNamedTiles = 96;

struct RackTile {
  std::string name;
  Status worst = Status::skip;
  std::size_t devices = 0;
  std::vector<std::string> faulty{};
};

// If the plan has no racks, each device is a tile.
std::vector<RackTile> rack_tiles(const Inventory& plan, const PartHealth& health, bool has_racks) {
  std::map<std::string, RackTile> by_name;
  for (std::size_t i = 0; i < plan.devices().size(); ++i) {
    const Device& device = plan.devices()[i];
    const Status status = health.devices[i];
    const std::string rack = device.rack.empty() ? "no rack" : device.rack;
    const std::string& name = has_racks ? rack : device.name;
    RackTile& tile = by_name.try_emplace(name, RackTile{name}).first->second;
    tile.worst = worse_of(tile.worst, status);
    ++tile.devices;
    if (status >= Status::warn) tile.faulty.push_back(device.name);
  }
  std::vector<RackTile> tiles;
  tiles.reserve(by_name.size());
  for (auto& [name, tile] : by_name) tiles.push_back(std::move(tile));
  std::ranges::sort(tiles, natural_less, &RackTile::name);
  return tiles;
}

}  // namespace

Html topology_picture(const RunReport& report, const PartHealth& health) {
  if (report.inventory.cables().empty()) return {};
  const TopologyDrawing drawing(report.inventory, health);
  return html_figure(
      "Topology", drawing.svg(),
      fmt::format("✓ passed, ! warning, ✕ failed, ? error or never tested, – not checked. A device includes its "
                  "cables. Dashed cables are ✕ or ?.{}",
                  drawing.is_grouped() ? " Each box shows the worst of several neighbouring devices." : ""));
}

Html racks_picture(const RunReport& report, const PartHealth& health) {
  const bool has_racks =
      std::ranges::any_of(report.inventory.devices(), [](const Device& each) { return !each.rack.empty(); });
  const auto tiles = rack_tiles(report.inventory, health, has_racks);
  const bool is_dense = tiles.size() > kMostNamedTiles;
  Html drawn;
  std::vector<std::string> failing;
  for (const RackTile& tile : tiles) {
    if (tile.worst == Status::fail) failing.push_back(tile.name);
    const std::string detail = tile.faulty.empty() ? counted(tile.devices, "device") : first_few(tile.faulty, 2);
    drawn += is_dense ? html(R"(<i class="{}" title="{}: {}">{}</i>)", name_of(tile.worst), tile.name, detail,
                             sign_of(tile.worst))
                      : html(R"(<div class="{}"><b>{} {}</b>{}</div>)", name_of(tile.worst), sign_of(tile.worst),
                             tile.name, has_racks ? detail : "");
  }
  return html_figure(
      "Racks by health", html(R"(<div class="racks">{}</div>)", drawn),
      fmt::format("{}{}",
                  has_racks ? "Each rack shows the worst status of its devices and their cables."
                            : "The plan names no racks, so each tile is a device with its cables.",
                  is_dense && !failing.empty() ? fmt::format(" Failing: {}.", first_few(failing, 24)) : ""));
}

}  // namespace starctl
