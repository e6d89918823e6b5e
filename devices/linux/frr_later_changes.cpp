#include "core/text.h"
#include "devices/linux/frr_settings.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl::configure {
namespace {

constexpr std::string_view kRemovedPeer = "bgp.peer.";

// The BGP lines that begin with `start` and that someone else wrote: no setting in this rollback wrote them.
std::vector<std::string> others_lines(const RollbackState& state, const BgpInstance& instance,
                                      const std::string& start) {
  std::set<std::string> own;
  for (const Setting* setting : state.undone) {
    if (!is_frr_setting(*setting)) continue;
    const auto words = shell_words_of(setting->command);
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (words[i - 1] == "-c") own.insert(words[i]);
    }
  }
  std::vector<std::string> others;
  for (const auto& line : instance.statements) {
    // A password must not appear in a report.
    if (line.starts_with(start) && !own.contains(line))
      others.push_back(fmt::format("`{}{}`", line.substr(0, line.find(" password ")),
                                   contains(line, " password ") ? " password" : ""));
  }
  return others;
}

PresentValue present_daemon(const RollbackState& state, const Setting& made) {
  auto present = PresentValue::of(made, contains(state.snapshot.answer("frr daemons"), "bgpd") ? made.to : made.from);
  const std::string config = state.snapshot.answer("frr config");
  for (const auto line : split_lines(config)) {
    const auto is_its_setting = [&](const Setting* each) {
      return each->name == "bgp.asn" && line == fmt::format("router bgp {}", each->to.value_or(""));
    };
    if (line.starts_with("router bgp ") && std::ranges::none_of(state.undone, is_its_setting))
      present.dependents.push_back(fmt::format("`{}`", line));
  }
  return present;
}

PresentValue present_neighbour(const RollbackState& state, const BgpInstance& instance, const Setting& made) {
  const std::string wanted = made.to.value_or("");
  const std::string address = wanted.substr(0, wanted.find(' '));
  const auto as = instance.remote_as(address);
  auto present = PresentValue::of(made, as ? std::optional(fmt::format("{} AS {}", address, *as)) : std::nullopt);
  if (!made.from) present.dependents = others_lines(state, instance, fmt::format("neighbor {} ", address));
  return present;
}

std::optional<std::string> value_in(const BgpInstance& instance, const Setting& made) {
  if (made.name == "bgp.multipath") {
    const auto options = instance.after("bgp bestpath as-path multipath-relax");
    return options ? "on" + *options : "off";
  }
  // FRR does not show the limit if it equals the maximum that FRR was built with.
  const Family family = contains(made.command, "address-family ipv6") ? Family::ipv6 : Family::ipv4;
  if (made.name.ends_with("maximum_paths"))
    return instance.after("maximum-paths ", family).value_or(made.to.value_or(""));
  if (port_in(made, fmt::format("bgp_{}", name_of(family)))) {
    const std::string line = shell_words_of(made.command).back();
    return instance.is_active(std::string(text_between(line, "neighbor ", " ")), family) ? "on" : "off";
  }
  if (made.name.starts_with(kRemovedPeer)) {
    const auto as = instance.remote_as(made.name.substr(kRemovedPeer.size()));
    return as ? std::optional("AS " + *as) : std::nullopt;
  }
  const auto options = instance.after("network " + made.to.value_or(""), family);
  return options ? std::optional(made.to.value_or("") + *options) : std::nullopt;
}

// Other people's BGP neighbours that are reached through an applied address. A neighbour is known to be newer than the
// apply only if the apply itself started BGP.
std::vector<std::string> neighbours_behind(const RollbackState& state, const Setting& made) {
  const auto& applied = state.snapshot.applied;
  const auto address = port_in(made, "address") ? parse_interface_address(made.to.value_or("")) : std::nullopt;
  if (!address ||
      std::ranges::none_of(applied, [](const Setting& each) { return each.name == "bgp.asn" && !each.from; }))
    return {};
  std::vector<std::string> found;
  for (const auto& neighbour : instance_in(state.snapshot).neighbours()) {
    const auto ip = parse_ip_address(neighbour);
    const bool is_own = std::ranges::any_of(state.undone, [&](const Setting* each) {
      return port_in(*each, "bgp_peer") && each->to.value_or("").starts_with(neighbour + " ");
    });
    if (ip && !is_own && address->contains(*ip)) found.push_back("the BGP neighbour " + neighbour);
  }
  return found;
}

std::optional<PresentValue> present_in_frr(const RollbackState& state, const Setting& made) {
  const Snapshot& snapshot = state.snapshot;
  const bool is_stopped =
      !snapshot.answer("frr daemons file").empty() && !contains(snapshot.answer("frr daemons"), "bgpd");
  if (!output_of(snapshot.answers, "frr config") && !is_stopped) return std::nullopt;
  if (made.name == "bgp.daemon") return present_daemon(state, made);
  const BgpInstance instance = instance_in(snapshot);
  if (port_in(made, "bgp_peer")) return present_neighbour(state, instance, made);
  if (made.name != "bgp.asn") return PresentValue::of(made, value_in(instance, made));
  auto present = PresentValue::of(made, instance.asn ? std::optional(fmt::to_string(*instance.asn)) : std::nullopt);
  present.dependents = others_lines(state, instance, "");
  return present;
}

}  // namespace

bool is_frr_setting(const Setting& setting) {
  const bool is_in_boot_script = setting.keeper == Persistence::boot_script &&
                                 std::ranges::any_of(Keys{"bgp_network", "bgp_peer", "bgp_ipv4", "bgp_ipv6"},
                                                     [&](auto key) { return port_in(setting, key).has_value(); });
  return setting.keeper == Persistence::frr || setting.name == "bgp.daemon" || is_in_boot_script;
}

PresentValueReader with_frr_values(PresentValueReader other) {
  return [other = std::move(other)](const RollbackState& state, const Setting& made) {
    if (is_frr_setting(made)) return present_in_frr(state, made);
    auto present = other(state, made);
    const Setting* planned = present ? nullptr : state.now.find(made.name);
    if (planned != nullptr) present = state.as_planned(made).value_or(PresentValue::of(made, planned->from));
    if (present) std::ranges::copy(neighbours_behind(state, made), std::back_inserter(present->dependents));
    return present;
  };
}

}  // namespace starctl::configure
