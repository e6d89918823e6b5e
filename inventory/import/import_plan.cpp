#include "inventory/import/import_plan.h"

#include <algorithm>

#include "core/host_set.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/import/implausible_names.h"
#include "inventory/import/patch_panels.h"
#include "inventory/import/set_apart.h"

namespace starctl {
namespace {

void drop_uncabled_devices(Listing& listing) {
  std::vector<std::optional<DeviceId>> new_id(listing.devices.size());
  std::vector<ListedDevice> kept;
  for (ListedCable& cable : listing.cables) {
    for (Port& end : cable.ends) {
      auto& id = new_id[index_of(end.device)];
      if (!id) kept.push_back(std::move(listing[end.device]));
      end.device = *(id = id.value_or(id_at<DeviceId>(kept.size() - 1)));
    }
  }
  std::vector<std::string> dropped;
  for (std::size_t i = 0; i < new_id.size(); ++i) {
    if (!new_id[i] && !listing.devices[i].is_panel) dropped.push_back(listing.devices[i].name);
  }
  std::ranges::sort(dropped, natural_less);
  if (!dropped.empty())
    listing.notes.push_back("left out, because no fabric cable reaches them: " + fold_host_set(dropped));
  listing.devices = std::move(kept);
}

std::string some_of(std::vector<std::string> names) {
  constexpr std::size_t kLongestList = 300;
  std::ranges::sort(names, natural_less);
  const std::string folded = fold_host_set(names);
  return folded.size() > kLongestList ? folded.substr(0, kLongestList) + "..." : folded;
}

// "a_device is column 1 (Source), ...", for the first table.
std::string columns_text(const ImportAccount& account) {
  if (account.tables.empty()) return "";
  std::vector<std::string> used;
  for (const ColumnAccount& column : account.tables.front().columns) {
    if (!column.field.empty()) used.push_back(fmt::format("{}={} ('{}')", column.field, column.number, column.example));
  }
  return fmt::format(" The columns were read as {}; --map changes that.", join(used, ", "));
}

Outcome check_plausible(const Listing& listing, const Inventory& plan, const ImportOptions& options) {
  const std::string source = listing.sources.front();
  std::vector<std::string> ports;
  std::vector<std::string> unclear;
  for (const ListedDevice& device : listing.devices) {
    const bool is_named_like_a_port =
        equals_any(name_pattern(device.name),
                   {"swp#", "swp#s#", "ethernet#", "ethernet#/#", "eth#", "eth#/#", "mlx#_#", "port #"});
    if (is_named_like_a_port && !matches_any_pattern(device, options.hosts) &&
        !matches_any_pattern(device, options.switches))
      ports.push_back(device.name);
    if (device.is_in_doubt) unclear.push_back(device.name);
  }
  if (!ports.empty())
    return Error{fmt::format("{}: these devices are named like ports: {}", source, some_of(ports)),
                 "Check the order of the columns." + columns_text(listing.account)};
  if (listing.reused_ports > 1 && listing.reused_ports * 3 > plan.cables().size())
    return Error{fmt::format("{}: {} of {} use a port that already has a cable", source,
                             with_separators(listing.reused_ports), counted(plan.cables().size(), "cable")),
                 "A column with the slot or a splitter's leg may be missing (--map a_slot=HEADING), or the device may "
                 "be a patch panel (--panels SET)." +
                     columns_text(listing.account)};
  const bool has_hosts = std::ranges::any_of(plan.devices(), &Device::is_host);
  if (!unclear.empty())
    return Error{fmt::format("{}: {}nothing shows whether these are hosts or switches: {}", source,
                             has_hosts ? "" : "the plan would have no hosts, and ", some_of(unclear)),
                 "Name them with --hosts SET or --switches SET. If one is neither, as a PDU is, remove its rows."};
  return Done{};
}

Outcome keep_only_the_fabric(Listing& listing, const ImportOptions& options) {
  if (const auto merged = merge_device_names(listing, options); !merged) return merged.error();
  // Panels come first, so that a BMC's cable is set apart together with all its patch cables.
  follow_patch_panels(listing, options);
  set_apart_other_cables(listing, options);
  drop_uncabled_devices(listing);
  name_planes_by_network(listing);
  if (const auto& aside = listing.account.set_apart; listing.cables.empty() && !aside.empty())
    listing.notes.push_back(fmt::format("{} set apart, such as {} to {} ({})",
                                        counted(aside.size(), "cable is", "cables are"), aside[0].ends[0],
                                        aside[0].ends[1], name_of(aside[0].reason)));
  return Done{};
}

}  // namespace

Result<Inventory> fabric_from(Listing& listing, const ImportOptions& options) {
  const auto kept = keep_only_the_fabric(listing, options);
  return kept ? build_inventory(listing, options) : kept.error();
}

Result<Inventory> plan_from(Listing& listing, const ImportOptions& options) {
  if (const auto kept = keep_only_the_fabric(listing, options); !kept) return kept.error();
  refuse_implausible_names(listing, options);
  auto plan = build_inventory(listing, options);
  if (!plan) return plan;
  if (const auto plausible = check_plausible(listing, *plan, options); !plausible) return plausible.error();
  if (std::ranges::none_of(plan->devices(), &Device::is_host))
    listing.notes.emplace_back("the plan has no hosts: every device is a switch, by its name or its ports");
  const auto joins_hosts = [&](const Cable& cable) {
    return (*plan)[cable.ends[0].device].is_host() && (*plan)[cable.ends[1].device].is_host();
  };
  if (const auto first = std::ranges::find_if(plan->cables(), joins_hosts); first != plan->cables().end())
    listing.notes.push_back(
        fmt::format("{} two hosts, such as {}; if one is a switch or a patch panel, say so with --switches or --panels",
                    counted(std::ranges::count_if(plan->cables(), joins_hosts), "cable joins", "cables join"),
                    plan->describe(id_at<CableId>(first - plan->cables().begin()))));
  return plan;
}

}  // namespace starctl
