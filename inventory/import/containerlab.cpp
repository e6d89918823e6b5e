#include "inventory/import/containerlab.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/formats/yaml_tree.h"
#include "inventory/cabling/name_clues.h"

namespace starctl {
namespace {

const YamlNode& child_of(const YamlNode& map, std::string_view key) {
  static const YamlNode nothing;
  const auto found = std::ranges::find(map.children, key, &YamlNode::key);
  return found == map.children.end() || key.empty() ? nothing : *found;
}

// containerlab calls a switch's ports eth1, eth2 and so on. Returns the switch's own name for such a port.
std::optional<std::string> name_on_switch(Os os, const std::string& port) {
  static const RE2 numbered(R"re(eth?([1-9]\d{0,3})((?:_\d+)*))re");
  int number = 0;
  std::string lanes;
  if (!RE2::FullMatch(port, numbered, &number, &lanes) || traits_of(os).lldp_word.empty()) return std::nullopt;
  if (style_of(switch_port_name(os, 0)) != PortStyle::cage_and_lane) return switch_port_name(os, number - 1);
  return fmt::format("Ethernet{}{}", number, replace_all(lanes, "_", "/"));
}

class ContainerlabReader {
 public:
  ContainerlabReader(const YamlNode& topology, Listing& listing) : topology_(topology), listing_(listing) {
    for (const YamlNode& node : child_of(topology, "nodes").children) nodes_[node.key] = &node;
  }

  void read() {
    for (const YamlNode& link : child_of(topology_, "links").children) add_link(link);
    for (const auto& [name, node] : nodes_) listing_.device(name);
  }

 private:
  struct End {
    std::string node;
    std::string interface;
    std::string address;

    std::string text() const { return node + ":" + interface; }
  };

  // A node inherits from its group, then its kind, then the defaults.
  std::string setting(const YamlNode& node, std::string_view key) const {
    const YamlNode& defaults = child_of(topology_, "defaults");
    const YamlNode& group = child_of(child_of(topology_, "groups"), child_of(node, "group").text);
    const auto first_of = [](std::initializer_list<const YamlNode*> levels, std::string_view wanted) {
      const auto found =
          std::ranges::find_if(levels, [&](auto* level) { return !child_of(*level, wanted).text.empty(); });
      return found == levels.end() ? std::string() : child_of(**found, wanted).text;
    };
    const YamlNode& kind = child_of(child_of(topology_, "kinds"), first_of({&node, &group, &defaults}, "kind"));
    return first_of({&node, &group, &kind, &defaults}, key);
  }

  // Every kind is a network OS or a bridge, apart from these, which may be anything.
  void describe(const YamlNode& node, ListedDevice& device) const {
    const std::string kind = setting(node, "kind");
    const std::string image = setting(node, "image");
    const bool is_general =
        equals_any(kind, {"", "linux", "ext-container", "generic_vm", "k8s-kind", "host", "freebsd", "openbsd"});
    const std::string tier = setting(node, "group") + " " + child_of(child_of(node, "labels"), "role").text;
    const auto os = kind == "cvx" ? os_in("cumulus") : os_in(is_general ? image : kind);
    if (!is_general || os || NameWords(image).has({"frr", "frrouting"})) {
      device.is_switch = true;
      device.os = os.value_or(is_general ? Os::linux : Os::none);
    }
    if (const auto role = role_in(tier); role && (role != Role::host || !device.is_switch)) device.role = role;
  }

  static End end_from(const YamlNode& link, const YamlNode& endpoint, std::size_t side) {
    const auto address_in = [&](std::string_view family) {
      const auto& listed = child_of(link, family).children;
      return side < listed.size() ? listed[side].text : child_of(endpoint, family).text;
    };
    const std::string address = address_in("ipv4").empty() ? address_in("ipv6") : address_in("ipv4");
    if (endpoint.kind == YamlNode::Kind::map)
      return {child_of(endpoint, "node").text, child_of(endpoint, "interface").text, address};
    const auto colon = std::min(endpoint.text.find(':'), endpoint.text.size());
    return {endpoint.text.substr(0, colon), endpoint.text.substr(std::min(colon + 1, endpoint.text.size())), address};
  }

  Port port_from(const End& end, int line) {
    Port port{listing_.device(end.node), end.interface, parse_interface_address(end.address)};
    if (!end.address.empty() && !port.address)
      listing_.note(line, fmt::format("'{}' is not an IP address, and is left out", end.address));
    ListedDevice& device = listing_[port.device];
    if (device.mentions == 1) describe(*nodes_.at(end.node), device);
    if (const auto own = device.os ? name_on_switch(*device.os, end.interface) : std::nullopt)
      device.port_map[end.interface] = *own;
    return port;
  }

  void add_link(const YamlNode& link) {
    // The types with one endpoint lead out of the lab: host, mgmt-net, macvlan, vxlan and dummy.
    if (const YamlNode& only = child_of(link, "endpoint"); only.kind == YamlNode::Kind::map) {
      const std::string& type = child_of(link, "type").text;
      return listing_.set_apart(type == "mgmt-net" ? Aside::management : Aside::no_device, link.line,
                                {end_from(link, only, 0).text(), type});
    }
    const auto& endpoints = child_of(link, "endpoints").children;
    if (endpoints.size() != 2) return listing_.refuse(link.line, "a link must have two endpoints");
    const std::array ends = {end_from(link, endpoints[0], 0), end_from(link, endpoints[1], 1)};
    for (const End& end : ends) {
      if (!nodes_.contains(end.node) && equals_any(end.node, {"host", "mgmt-net", "macvlan"}))
        return listing_.set_apart(end.node == "mgmt-net" ? Aside::management : Aside::no_device, link.line,
                                  {ends[0].text(), ends[1].text()});
      if (contains(end.text(), "$"))
        return listing_.refuse(link.line,
                               fmt::format("'{}' has a variable; fill it in first, with envsubst", end.text()));
      if (!nodes_.contains(end.node) || end.interface.empty())
        return listing_.refuse(link.line, fmt::format("'{}' is not one of the nodes and its interface", end.text()));
    }
    Port a = port_from(ends[0], link.line);
    listing_.add(std::move(a), port_from(ends[1], link.line), link.line).transport = Transport::roce;
  }

  const YamlNode& topology_;
  Listing& listing_;
  std::map<std::string, const YamlNode*> nodes_;
};

}  // namespace

bool is_containerlab(std::string_view text) {
  return (text.starts_with("topology:") || contains(text, "\ntopology:")) && contains(text, " nodes:");
}

void read_containerlab(std::string_view text, Listing& listing) {
  const auto tree = parse_yaml(listing.sources.back(), text);
  if (contains(text, "{{") && (!tree || contains(text, "{{ range") || contains(text, "{{- range")))
    return listing.refuse(0, "it is a containerlab template; import the topology that containerlab renders from it");
  if (!tree) return listing.refuse(0, "it is not valid YAML: " + tree.error().message);
  ContainerlabReader(child_of(*tree, "topology"), listing).read();
}

}  // namespace starctl
