#include <algorithm>
#include <cmath>
#include <span>

#include "core/text.h"
#include "inventory/design/inventory_builder.h"

namespace starctl {
namespace {

int divide_up(int count, int each) { return (count + each - 1) / each; }

// Returns the fewest upper switches with `ports` ports that can evenly share `links` uplinks from each of `below`
// switches, or 0 if there is no such number.
int fewest_sharing(int links, int below, int ports) {
  for (int count = 1; count <= links; ++count) {
    if (links % count == 0 && std::int64_t{below} * (links / count) <= ports) return count;
  }
  return 0;
}

// Switch and port counts of a plane, or of each half of a dual plane.
struct ClosCounts {
  int per_leaf = 0;      // servers
  int server_cages = 0;  // a leaf's cages that lead to servers
  int uplinks = 0;       // of one leaf
  int leaves = 0;
  int group_leaves = 0;  // the leaves of a group, which share the same spines
  int groups = 1;
  int spines = 0;       // in one group
  int spine_links = 0;  // cables from one spine to leaves; with cores, it has as many uplinks
  int cores = 0;        // the cores of one spine; the nth spine of every group has the same cores
};

Outcome count_leaves(const PlaneDesign& design, int servers, ClosCounts& counts) {
  const int parts = ports_per_cage(design);
  const double per_uplink = design.oversubscription * static_cast<double>(design.uplink_speed.megabits) /
                            static_cast<double>(design.plane.speed.value_or(design.uplink_speed).megabits);
  const auto uplinks_for = [&](int down) {
    if (design.tiers == 1) return 0;
    return design.uplinks > 0 ? design.uplinks : static_cast<int>(std::ceil(std::min(down / per_uplink, 1e6) - 1e-9));
  };
  const auto cages_for = [&](int down) { return divide_up(down, parts) + uplinks_for(down); };
  counts.per_leaf = design.servers_per_leaf > 0 ? design.servers_per_leaf : servers;
  while (design.servers_per_leaf == 0 && counts.per_leaf > 1 && cages_for(counts.per_leaf) > design.radix)
    --counts.per_leaf;
  if (cages_for(counts.per_leaf) > design.radix)
    return Error{
        fmt::format("a leaf would need {} ports, and the radix is {}", cages_for(counts.per_leaf), design.radix)};
  counts.server_cages = divide_up(counts.per_leaf, parts);
  counts.uplinks = uplinks_for(counts.per_leaf);
  const int needed = divide_up(servers, counts.per_leaf) * design.rails;
  counts.leaves = design.leaves > 0 ? design.leaves : needed;
  if (counts.leaves < needed)
    return Error{fmt::format("{} need {}, not {}", counted(servers, "server"), counted(needed, "leaf", "leaves"),
                             counts.leaves)};
  if (design.tiers == 1 && servers > counts.per_leaf)
    return Error{fmt::format("one tier supports at most {}", counted(counts.per_leaf, "server"))};
  return Done{};
}

Outcome count_spines(const PlaneDesign& design, ClosCounts& counts) {
  const bool under_cores = design.tiers == 3;
  const int ports = under_cores ? design.radix / 2 : design.radix;
  counts.group_leaves = counts.leaves;
  if (under_cores) {
    const int rails = design.spine_group == SpineGroup::rail ? 1 : design.rails;
    const int units = divide_up(counts.leaves, design.rails);
    const int units_per_pod = design.units_per_pod > 0 ? design.units_per_pod : std::clamp(ports / rails, 1, units);
    counts.group_leaves = units_per_pod * rails;
    counts.groups = divide_up(units, units_per_pod) * (design.rails / rails);
  }
  counts.spines = design.spines > 0 ? design.spines : fewest_sharing(counts.uplinks, counts.group_leaves, ports);
  if (counts.spines > 0 && counts.uplinks % counts.spines != 0)
    return Error{fmt::format("{} do not spread evenly over {}", counted(counts.uplinks, "uplink"),
                             counted(counts.spines, "spine"))};
  if (counts.spines == 0 || std::int64_t{counts.group_leaves} * (counts.uplinks / counts.spines) > ports)
    return Error{fmt::format("a spine has {} for {}, which is too few", counted(ports, "port"),
                             counted(counts.group_leaves, "leaf", "leaves")),
                 "Raise the radix, or the number of spines or tiers."};
  counts.spine_links = counts.group_leaves * (counts.uplinks / counts.spines);
  if (!under_cores) return Done{};
  counts.cores =
      design.cores > 0 ? design.cores / counts.spines : fewest_sharing(counts.spine_links, counts.groups, design.radix);
  if (design.cores % counts.spines != 0 || (counts.cores > 0 && counts.spine_links % counts.cores != 0))
    return Error{fmt::format("the spines' uplinks do not spread evenly over {}", counted(design.cores, "core"))};
  if (counts.cores == 0 || std::int64_t{counts.groups} * (counts.spine_links / counts.cores) > design.radix)
    return Error{fmt::format("a core has {} for {}, which is too few", counted(design.radix, "port"),
                             counted(counts.groups, "spine")),
                 "Raise the radix, or the number of cores."};
  return Done{};
}

// Each upper switch gets a run of adjacent ports, so that its cables form one bundle.
void connect_uplinks(InventoryBuilder& builder, DeviceId lower, int first_cage, int links,
                     std::span<const DeviceId> uppers, int place) {
  const int each = links / static_cast<int>(uppers.size());
  for (int link = 0; link < links; ++link)
    builder.connect_switches(lower, first_cage + link, uppers[link / each], place * each + link % each);
}

void lay_uplinks(InventoryBuilder& builder, const PlaneDesign& design, const ClosCounts& counts,
                 std::span<const DeviceId> leaves, std::span<const DeviceId> spines, std::span<const DeviceId> cores) {
  const bool by_rail = design.tiers == 3 && design.spine_group == SpineGroup::rail;
  for (int leaf = 0; design.tiers > 1 && leaf < counts.leaves; ++leaf) {
    const int place = by_rail ? leaf / design.rails : leaf;
    const int pod = place / counts.group_leaves;
    const int group = by_rail ? pod * design.rails + leaf % design.rails : pod;
    connect_uplinks(builder, leaves[leaf], counts.server_cages, counts.uplinks,
                    spines.subspan(group * counts.spines, counts.spines), place % counts.group_leaves);
  }
  for (int spine = 0; design.tiers == 3 && spine < std::ssize(spines); ++spine) {
    connect_uplinks(builder, spines[spine], design.radix / 2, counts.spine_links,
                    cores.subspan(spine % counts.spines * counts.cores, counts.cores), spine / counts.spines);
  }
}

// Adds this plane's cables to `cables`, the total of all planes so far, to enforce the limit on a design's size.
Outcome build_plane(InventoryBuilder& builder, const PlaneDesign& design, int servers, std::int64_t& cables) {
  ClosCounts counts;
  Outcome sized = count_leaves(design, servers, counts);
  if (sized && design.tiers > 1) sized = count_spines(design, counts);
  if (!sized) return sized;
  const int halves = design.dual ? 2 : 1;
  const std::int64_t to_cores =
      design.tiers == 3 ? std::int64_t{counts.groups} * counts.spines * counts.spine_links : 0;
  cables += halves * (std::int64_t{servers} * design.rails + std::int64_t{counts.leaves} * counts.uplinks + to_cores);
  if (cables > kMostGeneratedCables) return Error{"the design has more than " + counted(kMostGeneratedCables, "cable")};

  builder.start_plane(design);
  const auto leaves = builder.add_switches(Role::leaf, halves * counts.leaves);
  const auto spines = builder.add_switches(Role::spine, halves * counts.groups * counts.spines);
  const auto cores = builder.add_switches(Role::core, halves * counts.spines * counts.cores);
  for (int server = 0; server < servers; ++server) {
    for (int port = 0; port < design.rails * halves; ++port) {
      const int leaf = port % halves * counts.leaves + server / counts.per_leaf * design.rails + port / halves;
      builder.connect_server(server, leg_name(design, port / halves, port % halves), leaves[leaf],
                             server % counts.per_leaf);
    }
  }
  for (int half = 0; half < halves; ++half) {
    const auto own = [&](const std::vector<DeviceId>& all) {
      return std::span(all).subspan(half * all.size() / halves, all.size() / halves);
    };
    lay_uplinks(builder, design, counts, own(leaves), own(spines), own(cores));
  }
  return Done{};
}

}  // namespace

Result<Inventory> generate_clos(const Design& design) {
  InventoryBuilder builder(design);
  std::int64_t cables = 0;
  for (const PlaneDesign& plane : design.planes) {
    if (const auto built = build_plane(builder, plane, design.servers, cables); !built)
      return Error{fmt::format("plane {}: {}", plane.plane.name, built.error().message), built.error().remedy};
  }
  return std::move(builder).finish();
}

}  // namespace starctl
