#include "reports/findings_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/escape.h"
#include "core/host_set.h"
#include "core/units.h"

namespace starctl {
namespace {

constexpr std::size_t kMostGroupsOfACheck = 8;
constexpr std::size_t kLongestPlace = 200;

// Folded, a list of PCI addresses is harder to read than it was.
std::string fold_components(const std::vector<std::string>& components) {
  const bool has_address =
      std::any_of(components.begin(), components.end(), [](const auto& each) { return parse_pci_address(each); });
  return has_address ? join(components, ",") : fold_host_set(components);
}

std::string place_of(const std::vector<const Finding*>& group) {
  const Finding& first = *group.front();
  if (group.size() == 1 && !first.peer_device.empty()) {
    return fmt::format("{}:{} <-> {}:{}", first.device, first.component, first.peer_device, first.peer_port);
  }
  std::map<std::string, std::vector<std::string>> components_of;
  for (const Finding* finding : group) components_of[finding->device].push_back(finding->component);
  std::map<std::string, std::vector<std::string>> devices_with;
  for (auto& [device, components] : components_of) {
    std::erase(components, "");
    devices_with[fold_components(components)].push_back(device);
  }
  std::vector<std::string> places;
  places.reserve(devices_with.size());
  for (const auto& [components, devices] : devices_with)
    places.emplace_back(trim(fold_host_set(devices) + " " + components));
  std::sort(places.begin(), places.end());
  return join(places, "; ");
}

std::string waiver_of(const Finding& finding) {
  const auto& waived = finding.waived;
  return waived ? fmt::format("{}, until {}: {}", name_of(waived->was), waived->expires, waived->reason) : "";
}

}  // namespace

std::vector<FoldedFinding> fold_findings(const std::vector<Finding>& findings, Status least) {
  using Key = std::tuple<std::string_view, Status, std::string_view, std::string_view, std::string_view, std::string>;
  std::map<Key, std::size_t> places;
  std::vector<std::vector<const Finding*>> groups;
  for (const Finding& each : findings) {
    if (each.status < least && !each.waived) continue;
    const auto [place, is_new] = places.try_emplace(
        {each.check, each.status, each.expected, each.observed, each.remedy, waiver_of(each)}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(&each);
  }
  std::vector<FoldedFinding> folded;
  folded.reserve(groups.size());
  for (const auto& group : groups) folded.push_back({group.front(), place_of(group), group.size()});
  std::stable_sort(folded.begin(), folded.end(),
                   [](const auto& a, const auto& b) { return a.first->status > b.first->status; });
  return folded;
}

std::string problem_list(const std::vector<Finding>& findings, const TextStyle& style) {
  std::string text;
  std::map<std::pair<std::string_view, Status>, std::size_t> shown;
  std::size_t hidden = 0;
  const Status least = style.verbose ? Status::pass : Status::warn;
  for (const auto& [finding, where, count] : fold_findings(findings, style.quiet ? Status::error : least)) {
    if (++shown[{finding->check, finding->status}] > kMostGroupsOfACheck && !style.verbose && !finding->waived) {
      hidden += count;
      continue;
    }
    const bool cut = where.size() > kLongestPlace && !style.verbose;
    const std::string place = printable(
        cut ? fmt::format("{}... ({} in all)", where.substr(0, kLongestPlace), with_separators(count)) : where);
    text +=
        fmt::format("{} {}  {}", status_label(finding->status, style), style.bold(printable(finding->check)), place);
    if (finding->status < Status::warn) {
      text += fmt::format(": {}\n", printable(finding->observed));
      continue;
    }
    text += fmt::format("\n      expected  {}\n      observed  {}\n      remedy    {}\n", printable(finding->expected),
                        printable(finding->observed), printable(finding->remedy));
    if (finding->waived) text += fmt::format("      waived    {}\n", printable(waiver_of(*finding)));
  }
  if (hidden > 0) text += fmt::format("... and {}; -v or --json shows all.\n", counted(hidden, "more finding"));
  return text;
}

}  // namespace starctl
