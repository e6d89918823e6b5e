#include "configure/bgp_settings.h"
#include "configure/later_changes.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"

namespace starctl::configure {
namespace {

constexpr std::string_view kRemovedPeer = "bgp.peer.";

// The instance's lines that start so, and that none of the settings being undone wrote.
std::vector<std::string> others_lines(const Undoing& undoing, const BgpInstance& instance, const std::string& start) {
  std::set<std::string> own;
  for (const Setting* setting : undoing.undone) {
    if (!is_of_frr(*setting)) continue;
    const auto words = shell_words_of(setting->command);
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (words[i - 1] == "-c") own.insert(words[i]);
    }
  }
  std::vector<std::string> others;
  for (const auto& line : instance.statements) {
    // A password is not for a report.
    if (line.starts_with(start) && !own.contains(line))
      others.push_back(fmt::format("`{}{}`", line.substr(0, line.find(" password ")),
                                   contains(line, " password ") ? " password" : ""));
  }
  return others;
}

PresentValue present_daemon(const Undoing& undoing, const Setting& made) {
  auto present = PresentValue::of(made, contains(undoing.subject.answer("frr daemons"), "bgpd") ? made.to : made.from);
  const std::string config = undoing.subject.answer("frr config");
  for (const auto line : split_lines(config)) {
    const auto is_its_setting = [&](const Setting* each) {
      return each->name == "bgp.asn" && line == fmt::format("router bgp {}", each->to.value_or(""));
    };
    if (line.starts_with("router bgp ") && std::none_of(undoing.undone.begin(), undoing.undone.end(), is_its_setting))
      present.dependents.push_back(fmt::format("`{}`", line));
  }
  return present;
}

PresentValue present_neighbour(const Undoing& undoing, const BgpInstance& instance, const Setting& made) {
  const std::string wanted = made.to.value_or("");
  const std::string address = wanted.substr(0, wanted.find(' '));
  const auto as = instance.after(fmt::format("neighbor {} remote-as ", address));
  auto present = PresentValue::of(made, as ? std::optional(fmt::format("{} AS {}", address, *as)) : std::nullopt);
  if (!made.from) present.dependents = others_lines(undoing, instance, fmt::format("neighbor {} ", address));
  return present;
}

std::optional<std::string> value_in(const BgpInstance& instance, const Setting& made) {
  if (made.name == "bgp.multipath") {
    const auto options = instance.after("bgp bestpath as-path multipath-relax");
    return options ? "on" + *options : "off";
  }
  // FRR leaves out a limit that is the one that it was built with.
  if (made.name == "bgp.maximum_paths") return instance.after("maximum-paths ").value_or(made.to.value_or(""));
  if (made.name.starts_with(kRemovedPeer)) {
    const auto as = instance.after(fmt::format("neighbor {} remote-as ", made.name.substr(kRemovedPeer.size())));
    return as ? std::optional("AS " + *as) : std::nullopt;
  }
  const auto options = instance.after("network " + made.to.value_or(""));
  return options ? std::optional(made.to.value_or("") + *options) : std::nullopt;
}

}  // namespace

bool is_of_frr(const Setting& setting) {
  return setting.keeper == Keeper::frr || setting.name == "bgp.daemon" || port_in(setting, "bgp_network");
}

// Only where the apply started BGP is a neighbour that it did not write known to have come later.
std::vector<std::string> neighbours_behind(const Undoing& undoing, const Setting& made) {
  const auto& applied = undoing.subject.applied;
  const auto address = port_in(made, "address") ? parse_interface_address(made.to.value_or("")) : std::nullopt;
  if (!address || std::none_of(applied.begin(), applied.end(),
                               [](const Setting& each) { return each.name == "bgp.asn" && !each.from; }))
    return {};
  std::vector<std::string> found;
  for (const auto& neighbour : instance_in(undoing.subject).neighbours()) {
    const auto ip = parse_ipv4(neighbour);
    const bool is_own = std::any_of(undoing.undone.begin(), undoing.undone.end(), [&](const Setting* each) {
      return port_in(*each, "bgp_peer") && each->to.value_or("").starts_with(neighbour + " ");
    });
    if (ip && !is_own && network_of({*ip, address->prefix}) == network_of(*address))
      found.push_back("the BGP neighbour " + neighbour);
  }
  return found;
}

std::optional<PresentValue> present_in_frr(const Undoing& undoing, const Setting& made) {
  const Subject& subject = undoing.subject;
  const bool is_stopped =
      !subject.answer("frr daemons file").empty() && !contains(subject.answer("frr daemons"), "bgpd");
  if (!output_of(subject.answers, "frr config") && !is_stopped) return std::nullopt;
  if (made.name == "bgp.daemon") return present_daemon(undoing, made);
  const BgpInstance instance = instance_in(subject);
  if (port_in(made, "bgp_peer")) return present_neighbour(undoing, instance, made);
  if (made.name != "bgp.asn") return PresentValue::of(made, value_in(instance, made));
  auto present = PresentValue::of(made, instance.asn ? std::optional(fmt::to_string(*instance.asn)) : std::nullopt);
  present.dependents = others_lines(undoing, instance, "");
  return present;
}

}  // namespace starctl::configure
