#include "devices/cumulus/nvue_tree.h"

#include "devices/cumulus/nvue.h"
#include "devices/parsing/value_text.h"

namespace starctl::configure {
namespace {

using NvueJson = nlohmann::json;

NvueJson nvue_json_in(std::string_view text) { return NvueJson::parse(text, nullptr, false); }
std::string nvue_text_of(const NvueJson& json) { return json.dump(-1, ' ', false, NvueJson::error_handler_t::replace); }
std::string scalar_text(const NvueJson& json) { return json.is_string() ? json.get<std::string>() : json.dump(); }

const NvueJson& member_of(const NvueJson& json, const std::string& key) {
  static const NvueJson nothing;
  return json.is_object() && json.contains(key) ? json.at(key) : nothing;
}

// NVUE writes a member of a set, such as an address or `up`, as a key with an empty object. Other empty objects are
// only what is left of something that was unset.
bool is_set_member(const std::string& key) {
  const bool has_number = std::ranges::any_of(key, is_digit) && !key.starts_with("ipv");
  return has_number || equals_any(key, {"up", "down", "disabled"});
}

bool has_content(const std::string& key, const NvueJson& value) {
  if (!value.is_object()) return !value.is_null();
  return is_set_member(key) || std::any_of(value.items().begin(), value.items().end(),
                                           [](const auto& each) { return has_content(each.key(), each.value()); });
}

bool holds_patch(const NvueJson& now, const NvueJson& patch) {
  return std::all_of(patch.items().begin(), patch.items().end(), [&](const auto& each) {
    const NvueJson& present = member_of(now, each.key());
    if (each.value().is_null()) return !has_content(each.key(), present);
    if (!each.value().is_object()) return !present.is_null() && scalar_text(present) == scalar_text(each.value());
    return each.value().empty() ? !present.is_null() : holds_patch(present, each.value());
  });
}

NvueJson inverse_of(const NvueJson& patch, const NvueJson& now) {
  auto inverse = NvueJson::object();
  for (const auto& [key, value] : patch.items()) {
    const NvueJson& present = member_of(now, key);
    if (value.is_object() && !value.empty()) {
      if (auto inner = inverse_of(value, present); !inner.empty()) inverse[key] = std::move(inner);
    } else if (present != value) {
      inverse[key] = present;
    }
  }
  return inverse;
}

// Unlike a JSON merge patch, this creates no container only to unset something in it.
void apply_patch(const NvueJson& patch, NvueJson& json) {
  for (const auto& [key, value] : patch.items()) {
    if (value.is_null()) {
      json.erase(key);
    } else if (!value.is_object()) {
      json[key] = value;
    } else if (member_of(json, key).is_object()) {
      apply_patch(value, json[key]);
    } else {
      auto created = NvueJson::object();
      apply_patch(value, created);
      if (value.empty() || !created.empty()) json[key] = std::move(created);
    }
  }
}

// What `to` has and `from` lacks. With `unsets`, only missing keys count, and each becomes null.
NvueJson difference(const NvueJson& from, const NvueJson& to, bool unsets) {
  auto patch = NvueJson::object();
  for (const auto& [key, value] : to.items()) {
    const NvueJson& before = member_of(from, key);
    if (before.is_object() && value.is_object()) {
      if (auto inner = difference(before, value, unsets); !inner.empty()) patch[key] = std::move(inner);
    } else if (unsets ? before.is_null() : before != value) {
      patch[key] = unsets ? NvueJson() : value;
    }
  }
  return patch;
}

// Lists the keys that `own` did not write, as `nv set` would spell them. NVUE adds `type` and `enable` by itself.
void list_foreign(const std::string& path, const NvueJson& now, const NvueJson& own, std::vector<std::string>& found) {
  for (const auto& [key, value] : now.items()) {
    const bool is_own = !member_of(own, key).is_null();
    if (!value.is_object()) {
      if (!is_own && !equals_any(key, {"type", "enable", "state"})) found.push_back(fmt::format("`{}{}`", path, key));
    } else if (is_set_member(key) && !is_own) {
      found.push_back(fmt::format("`{}{}`", path, key));
    } else {
      list_foreign(fmt::format("{}{} ", path, key), value, member_of(own, key), found);
    }
  }
}

void list_removed(const std::string& path, const NvueJson& undo, const NvueJson& now, const NvueJson& own,
                  std::vector<std::string>& found) {
  for (const auto& [key, value] : undo.items()) {
    const NvueJson& present = member_of(now, key);
    if (!present.is_object()) continue;
    const std::string inner = fmt::format("{}{} ", path, key);
    if (value.is_null()) list_foreign(inner, present, member_of(own, key), found);
    if (value.is_object()) list_removed(inner, value, present, member_of(own, key), found);
  }
}

// Keys and texts are quoted as in JSON, which YAML reads the same way.
std::string yaml_block(const NvueJson& json, const std::string& indent) {
  std::string text;
  for (const auto& [key, value] : json.items()) {
    const bool is_plain = !is_digit(key.front()) && !contains(key, ":");
    text += fmt::format("{}{}:", indent, is_plain ? key : nvue_text_of(key));
    text += value.is_object() && !value.empty() ? "\n" + yaml_block(value, indent + "  ")
                                                : fmt::format(" {}\n", nvue_text_of(value));
  }
  return text;
}

}  // namespace

Result<NvueTree> NvueTree::parse(std::string_view text) {
  NvueTree tree;
  tree.root_ = nvue_json_in(text);
  if (!tree.root_.is_object()) return Error{"NVUE's configuration was not understood"};
  auto interfaces = NvueJson::object();
  for (const auto& key : tree.keys_at({"interface"})) {
    for (const auto& name : nvue_interfaces_in(key)) interfaces[name].merge_patch(tree.at({"interface", key}));
  }
  tree.root_["interface"] = std::move(interfaces);
  return tree;
}

const NvueJson& NvueTree::at(const NvuePath& path) const {
  const NvueJson* json = &root_;
  for (const auto& key : path) json = &member_of(*json, key);
  return *json;
}

bool NvueTree::has(const NvuePath& path) const { return has_content(path.back(), at(path)); }

std::optional<std::string> NvueTree::text_at(const NvuePath& path) const {
  const NvueJson& value = at(path);
  return value.is_null() || value.is_structured() ? std::nullopt : std::optional(scalar_text(value));
}

std::vector<std::string> NvueTree::keys_at(const NvuePath& path) const {
  std::vector<std::string> keys;
  if (!at(path).is_object()) return keys;
  for (const auto& each : at(path).items()) keys.push_back(each.key());
  return keys;
}

Setting NvueTree::write(Setting setting, const NvueJson& patch, const std::vector<NvuePath>& containers) const {
  NvueJson inverse = inverse_of(patch, root_);
  for (const NvuePath& path : containers) {
    if (has(path)) continue;
    NvueJson* place = &inverse;
    for (const auto& key : path) place = &(*place)[key];
    *place = nullptr;
  }
  setting.command = nvue_text_of(patch);
  setting.undo = nvue_text_of(inverse);
  setting.keeper = Persistence::commit;
  return setting;
}

Result<std::vector<std::string>> NvueTree::patches_for(const std::vector<std::string>& commands) const {
  NvueJson wanted = root_;
  for (const auto& command : commands) {
    const NvueJson patch = nvue_json_in(command);
    if (!patch.is_object()) return Error{"the change was not written for NVUE"};
    apply_patch(patch, wanted);
  }
  std::vector<std::string> patches;
  for (const NvueJson& patch : {difference(wanted, root_, true), difference(root_, wanted, false)}) {
    if (!patch.empty()) patches.push_back(nvue_text_of(patch));
  }
  return patches;
}

bool NvueTree::holds(const std::string& command) const {
  const NvueJson patch = nvue_json_in(command);
  return patch.is_object() && holds_patch(root_, patch);
}

std::vector<std::string> NvueTree::dependents_of(const Setting& made) const {
  std::vector<std::string> found;
  const NvueJson undo = nvue_json_in(made.undo);
  const NvueJson command = nvue_json_in(made.command);
  if (!undo.is_object()) return found;
  list_removed("", undo, root_, command, found);
  // Unlike IPv4, the IPv6 family is off once it is unset.
  for (const auto& peer : keys_at({"vrf", "default", "router", "bgp", "neighbor"})) {
    if (made.name == "bgp.ipv6" &&
        has({"vrf", "default", "router", "bgp", "neighbor", peer, "address-family", "ipv6-unicast"}))
      found.push_back("the BGP neighbour " + peer);
  }
  for (const auto& each : member_of(command, "interface").items()) {
    const std::string& port = each.key();
    if (port_in(made, "state") && has({"vrf", "default", "router", "bgp", "neighbor", port}))
      found.push_back("the BGP neighbour on " + port);
    if (!port_in(made, "breakout")) continue;
    for (const auto& name : keys_at({"interface"})) {
      if (name.starts_with(port + "s")) found.push_back(fmt::format("`interface {}`", name));
    }
  }
  return found;
}

std::vector<std::pair<IpAddress, std::string>> NvueTree::next_hops() const {
  std::vector<std::pair<IpAddress, std::string>> hops;
  for (const auto& peer : keys_at({"vrf", "default", "router", "bgp", "neighbor"})) {
    if (const auto address = parse_ip_address(peer)) hops.emplace_back(*address, "the BGP neighbour " + peer);
  }
  for (const auto& route : keys_at({"vrf", "default", "router", "static"})) {
    for (const auto& via : keys_at({"vrf", "default", "router", "static", route, "via"})) {
      if (const auto address = parse_ip_address(via)) hops.emplace_back(*address, "the route to " + route);
    }
  }
  return hops;
}

void NvueTree::undo(const Setting& made) {
  if (const NvueJson patch = nvue_json_in(made.undo); patch.is_object()) apply_patch(patch, root_);
}

NvueJson nvue_patch(const NvuePath& path, NvueJson value) {
  for (auto key = path.rbegin(); key != path.rend(); ++key) value = NvueJson::object({{*key, std::move(value)}});
  return value;
}

std::string nvue_yaml(const std::vector<Setting>& settings) {
  auto all = NvueJson::object();
  for (const Setting& each : settings) {
    if (const NvueJson patch = nvue_json_in(each.command); each.obstacle.empty() && patch.is_object())
      apply_patch(patch, all);
  }
  return all.empty() ? "" : "- set:\n" + yaml_block(all, "    ");
}

}  // namespace starctl::configure
