#include "inventory/import/implausible_names.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "inventory/cabling/name_clues.h"
#include "inventory/import/port_ranges.h"

namespace starctl {
namespace {

// The same for leaf1, "Leaf 1" and leaf-01, but not for leaf1-1 and leaf11.
std::string loose_device_key(const std::string& name) {
  static const RE2 gap(R"re(([a-z])[ _-]+(\d))re");
  static const RE2 zeros(R"re((^|\D)0+(\d))re");
  std::string key = lowercase(name);
  RE2::GlobalReplace(&key, gap, "\\1\\2");
  RE2::GlobalReplace(&key, zeros, "\\1\\2");
  return key;
}

// Compares each device's name with the others of the plan.
class DeviceNames {
 public:
  explicit DeviceNames(const Listing& listing) {
    for (const ListedDevice& device : listing.devices) {
      by_key_.try_emplace(loose_device_key(device.name), device.name);
      has_numbered_switch_ = has_numbered_switch_ || (has_digit(device.name) && names_a_switch(device.name));
      if (contains(device.name, "-")) observe_hyphen(device.name);
    }
  }

  // `port` is one of the device's own.
  std::optional<std::string> doubt_about(const ListedDevice& device, const std::string& port) const {
    static const RE2 hostname(R"re([\pL\pN][\pL\pM\pN ._:/#@+-]*)re");
    const std::string& name = device.name;
    if (!RE2::FullMatch(name, hostname)) return "cannot be the name of one device; write the name alone";
    const std::string first_word = name.substr(0, name.find(' '));
    for (const std::string& spelling : {name, has_digit(first_word) ? first_word : name}) {
      if (const std::string* other = device_like(spelling); other != nullptr && *other != name)
        return fmt::format("may be '{1}'; if it is, say so with --map '{0}={1}'", name, *other);
    }
    if (may_be_a_range(name)) return "may be a range of devices; give each device a row";
    const PortStyle style = style_of(port);
    const bool may_be_a_hosts = has_digit(port) && style != PortStyle::numbered && !is_ethernet_switch_style(style);
    if (has_numbered_switch_ && !has_digit(name) && !may_be_a_hosts && !device.is_switch && !device.role &&
        !names_a_switch(name) && !names_a_host(name))
      return "looks like a remark or a total, and not like the other devices' names; correct or remove the row";
    return std::nullopt;
  }

 private:
  const std::string* device_like(const std::string& name) const {
    const auto found = by_key_.find(loose_device_key(name));
    return found == by_key_.end() ? nullptr : &found->second;
  }

  // Names such as spine1-4 are only names if one of them is no range (spine1-1), or if two would overlap.
  void observe_hyphen(const std::string& name) {
    const std::string pattern = name_pattern(name);
    if (!pattern.ends_with("#-#") || plain_patterns_.contains(pattern)) return;
    const auto members = names_in_cell(name);
    const auto is_new = [&](const std::string& member) { return range_members_.insert(member).second; };
    if (!members || members->size() < 2 || !std::ranges::all_of(*members, is_new)) plain_patterns_.insert(pattern);
  }

  bool may_be_a_range(const std::string& name) const {
    static const RE2 simple(R"re(\pL+-?\d+-\d+)re");
    if (name.find_first_of("-. ") == std::string::npos || plain_patterns_.contains(name_pattern(name))) return false;
    const auto members = names_in_cell(name);
    if (!members || members->size() < 2) return false;
    return (RE2::FullMatch(name, simple) && role_in(name)) || contains(name, " ") || contains(name, "..") ||
           std::ranges::any_of(*members, [&](const std::string& member) { return device_like(member) != nullptr; });
  }

  std::unordered_map<std::string, std::string> by_key_;
  std::set<std::string> plain_patterns_;
  std::unordered_set<std::string> range_members_;
  bool has_numbered_switch_ = false;
};

}  // namespace

bool is_one_port(const std::string& port) {
  static const RE2 of_a_switch(R"re((?i)(?:swp|ethernet|etp) ?\d.*|eth? ?\d+/.*)re");
  static const RE2 valid(R"re((?i)swp ?\d+(?: ?s\d+)?(?:\.\d+)?|etp\d+[a-h]?|et[a-z]* ?\d+(?:[/:._]\d+)*)re");
  static const RE2 several(
      R"re((?i)^\d+(?: \d+)+$|\d\s*[^\pL\pN\s/:._#,()\[\]-]+\s*\pL*\d|\d[-~]\d+\s*\(\d+ ?[x×]\))re");
  if (RE2::FullMatch(port, of_a_switch)) return RE2::FullMatch(port, valid);
  const auto words = split_words(port);
  const bool repeats_itself =
      words.size() > 1 && has_digit(words[0]) && name_pattern(words.front()) == name_pattern(words.back());
  return !repeats_itself && !RE2::PartialMatch(port, several);
}

void refuse_implausible_names(Listing& listing, const ImportOptions& options) {
  const DeviceNames names(listing);
  std::vector<bool> is_checked(listing.devices.size());
  std::unordered_set<std::string_view> checked_ports;
  const auto is_given = [&](const Port& end) {
    return matches_any_pattern(listing[end.device], options.hosts) ||
           matches_any_pattern(listing[end.device], options.switches);
  };
  const auto is_all_words = [&](const Port& end) {
    return !has_digit(end.name) && !has_digit(listing[end.device].name) && !is_given(end);
  };
  for (const ListedCable& cable : listing.cables) {
    if (cable.line == 0) continue;  // a program wrote it
    const auto refuse = [&](const std::string& cause) {
      listing.mistakes.add(listing.sources[cable.source], cable.line, cause);
    };
    if (std::ranges::all_of(cable.ends, is_all_words)) {
      refuse(
          fmt::format("'{}' to '{}' looks like a header, but its headings are not known; remove the row, or import the "
                      "table below it on its own, with --map",
                      listing.end_text(cable.ends[0]), listing.end_text(cable.ends[1])));
      continue;
    }
    for (const Port& end : cable.ends) {
      if (checked_ports.insert(end.name).second && !is_one_port(end.name))
        refuse(
            fmt::format("'{}' is not the name of one port; write the name alone, or a range such as swp1-4", end.name));
      if (is_checked[index_of(end.device)]) continue;
      is_checked[index_of(end.device)] = true;
      if (const auto doubt = names.doubt_about(listing[end.device], end.name); doubt && !is_given(end))
        refuse(fmt::format("'{}' {}. If it is a device of its own, name it with --hosts or --switches",
                           listing[end.device].name, *doubt));
    }
  }
}

}  // namespace starctl
