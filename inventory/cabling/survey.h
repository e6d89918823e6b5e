#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "inventory/cabling/listing.h"

namespace starctl {

enum class SeenNodeId : std::uint32_t {};
enum class SeenPortId : std::uint32_t {};

// How much of a node a survey shows.
enum class Sight : std::uint8_t {
  heard_of,      // only the ports that its neighbours named
  linked_ports,  // every port that has a link
  all_ports,
};

// A device, one chip of a director, or one InfiniBand adapter.
struct SeenNode {
  std::string name{};     // empty if it only has its factory name
  std::string chassis{};  // the name of the director (modular switch) that contains this chip
  std::string description{};
  std::vector<Guid> guids{};  // the node's own GUID is first
  std::optional<bool> is_switch{};
  std::optional<Os> os{};
  Sight sight = Sight::heard_of;
  std::optional<DeviceId> device{};  // set if starctl logged in to it
  bool has_twin_cages = false;       // see twin_cage_label
  std::vector<SeenPortId> ports{};

  std::string shown_name() const;
};

struct SeenPort {
  SeenNodeId node{};
  std::string name;                    // blank where only its MAC address is known
  std::vector<std::string> aliases{};  // other names of the port
  bool is_labelled = false;            // whether the first alias is the faceplate label
  bool is_narrow = false;              // the link runs on one lane
  bool is_addressed = false;           // it has an IP address
  bool is_disputed = false;            // its LLDP neighbour reports a link to a different port
  std::optional<bool> up{};
  std::optional<Speed> speed{};
  std::optional<SeenPortId> peer{};
  std::optional<PortId> planned{};  // the plan's port, if the host itself identified it

  const std::string& label() const { return is_labelled ? aliases.front() : name; }
};

// With two ports per cage, port 21 is the first port of cage 11.
inline std::string twin_cage_label(int number) { return fmt::format("{}/{}", (number + 1) / 2, 2 - number % 2); }

// The observed fabric, with the names that its devices report.
struct Survey {
  std::vector<SeenNode> nodes;
  std::vector<SeenPort> ports;
  std::map<DeviceId, Error> unread;  // devices that should have been read
  std::map<PlaneId, Error> unread_planes;
  std::set<Transport> exhaustive;  // with these transports, every connected device is in the survey

  const SeenNode& operator[](SeenNodeId id) const { return nodes[index_of(id)]; }
  const SeenPort& operator[](SeenPortId id) const { return ports[index_of(id)]; }
  SeenPort& operator[](SeenPortId id) { return ports[index_of(id)]; }

  SeenNodeId add(SeenNode node);
  SeenPortId add(SeenPort port);
  void link(SeenPortId a, SeenPortId b);
};

// Treats an inventory as a complete list of the cables that exist.
Survey survey_of(const Inventory& observed);

// Nameless nodes are named by their GUIDs. Links to a switch's management port are left out.
void add_to_listing(const Survey& survey, Listing& listing);

// ibnetdiscover's --node-name-map: lines of 0xGUID "name".
using NodeNames = std::map<Guid, std::string>;
Result<NodeNames> parse_node_names(const std::string& file, std::string_view bytes);
std::string write_node_names(const NodeNames& names);

}  // namespace starctl
