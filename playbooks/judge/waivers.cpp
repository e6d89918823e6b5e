#include "playbooks/judge/waivers.h"

#include <algorithm>

#include "checks/catalogue.h"
#include "core/dates.h"
#include "core/host_set.h"
#include "core/units.h"

namespace starctl {
namespace {

constexpr int kWaiverFileVersion = 1;

Result<std::chrono::sys_days> read_day(std::string_view text) {
  if (const auto day = parse_date(text)) return *day;
  return Error{fmt::format("'{}' is not a date such as 2027-01-31", text)};
}

// A check's family is the part of its id before the dot.
std::size_t families_matching(const std::string& pattern, const std::vector<std::string>& ids) {
  std::set<std::string> families;
  for (const auto& id : ids) {
    if (matches_wildcard(id, pattern)) families.insert(id.substr(0, id.find('.')));
  }
  return families.size();
}

Waiver waiver_from(const YamlSection& entry, const std::vector<std::string>& ids) {
  for (const char* key : {"check", "reason", "expires"}) entry.require(key);
  Waiver waiver{.check = entry.text("check").value_or("*"),
                .hosts = join(entry.texts("hosts"), ","),
                .component = entry.text("component").value_or(""),
                .reason = entry.text("reason").value_or("-"),
                .expires = entry.parsed("expires", read_day).value_or(std::chrono::sys_days{}),
                .approver = entry.text("approver").value_or("")};
  entry.refuse_blanks();
  waiver.component = parse_pci_address(waiver.component).value_or(waiver.component);
  if (const Check* check = find_check(waiver.check); check != nullptr && !check->spec.can_be_waived)
    entry.complain("check", waiver.check + " cannot be waived; leave the host out with --hosts");
  const std::size_t families = families_matching(waiver.check, ids);
  waiver.is_too_broad = families > 1;
  if (families == 0)
    entry.complain("check", fmt::format("'{}' matches no check{}", waiver.check, did_you_mean(waiver.check, ids)));
  if (entry.find("hosts") == nullptr) return waiver;
  const auto devices = expand_host_set(waiver.hosts);
  if (devices) waiver.devices = {devices->begin(), devices->end()};
  if (waiver.devices.empty()) entry.complain("hosts", devices ? "'hosts' is empty" : devices.error().message);
  return waiver;
}

bool covers(const Waiver& waiver, const Finding& finding) {
  const auto at = [&](const std::string& device, const std::string& component) {
    return !device.empty() && (waiver.devices.empty() || waiver.devices.contains(device)) &&
           (waiver.component.empty() || matches_wildcard(component, waiver.component));
  };
  return matches_wildcard(finding.check, waiver.check) &&
         (at(finding.device, finding.component) || at(finding.peer_device, finding.peer_port));
}

bool is_void(const Waiver& waiver) { return waiver.is_too_broad && !waiver.was_applied; }

// Of several waivers of a finding, the one with the highest rank is used.
auto rank_of(const Waiver& waiver) { return std::pair(!is_void(waiver), waiver.expires); }

// Returns the waivers that name hosts which the inventory lacks, with those names as `hosts` and matching every device.
// Such names are not an error, because one file of waivers may serve several inventories.
std::vector<Waiver> with_unknown_hosts(const std::vector<Waiver>& waivers, const Inventory& inventory) {
  std::vector<Waiver> misnamed;
  for (const Waiver& waiver : waivers) {
    std::vector<std::string> unknown;
    std::ranges::copy_if(waiver.devices, std::back_inserter(unknown),
                         [&](const std::string& name) { return !inventory.find_device(name); });
    if (!unknown.empty()) misnamed.push_back({waiver.check, fold_host_set(unknown), {}, waiver.component});
  }
  return misnamed;
}

}  // namespace

std::vector<Waiver> read_waivers(const YamlSection& top, const std::vector<std::string>& ids) {
  std::vector<Waiver> waivers;
  for (const YamlNode& node : top.list("waivers"))
    waivers.push_back(waiver_from(
        top.section(node, "a waiver", {"check", "hosts", "component", "reason", "expires", "approver"}), ids));
  return waivers;
}

Result<std::vector<Waiver>> parse_waiver_file(const std::string& file, std::string_view text,
                                              const std::vector<std::string>& ids) {
  const auto root = parse_yaml(file, text);
  if (!root) return root.error();
  Mistakes mistakes;
  const YamlSection top(file, *root, "a file of waivers", {"version", "waivers"}, mistakes);
  top.expect_version(kWaiverFileVersion);
  auto waivers = read_waivers(top, ids);
  if (!mistakes.empty()) return mistakes.to_error();
  return waivers;
}

void write_waiver(const Waiver& waiver, YAML::Emitter& out) {
  out << YAML::BeginMap;
  emit_entry(out, "check", waiver.check);
  if (!waiver.hosts.empty()) emit_entry(out, "hosts", waiver.hosts);
  if (!waiver.component.empty()) emit_entry(out, "component", waiver.component);
  emit_entry(out, "reason", waiver.reason);
  emit_entry(out, "expires", to_string(waiver.expires));
  if (!waiver.approver.empty()) emit_entry(out, "approver", waiver.approver);
  out << YAML::EndMap;
}

void apply_waivers(const std::vector<Waiver>& waivers, const Inventory& inventory, std::chrono::sys_days today,
                   std::vector<Finding>& findings) {
  const auto misnamed = with_unknown_hosts(waivers, inventory);
  for (Finding& finding : findings) {
    if (finding.status < Status::warn || !finding.spec->can_be_waived) continue;
    const Waiver* latest = nullptr;
    for (const Waiver& waiver : waivers) {
      if (covers(waiver, finding) && (latest == nullptr || rank_of(waiver) > rank_of(*latest))) latest = &waiver;
    }
    if (latest == nullptr) {
      const auto near_miss = std::ranges::find_if(misnamed, [&](const Waiver& each) { return covers(each, finding); });
      if (near_miss != misnamed.end())
        finding.remedy += fmt::format(" A waiver of this check names {}, which the inventory lacks.", near_miss->hosts);
    } else if (is_void(*latest)) {
      finding.remedy += fmt::format(
          " The waiver of '{}' does not count: a waiver covers one check or one family of checks, such as {}.",
          latest->check, finding.check);
    } else if (latest->expires < today) {
      finding.remedy += fmt::format(" Its waiver ({}) expired on {}.", latest->reason, to_string(latest->expires));
    } else {
      finding.waived = {std::exchange(finding.status, Status::warn), latest->reason, to_string(latest->expires),
                        latest->approver};
    }
  }
}

}  // namespace starctl
