#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/text.h"
#include "evidence/link_facts.h"

namespace starctl {

enum class ManagerState : std::uint8_t { inactive, discovering, standby, master, silent };  // SMInfo's, or no answer

struct SubnetPort {
  int number = 0;
  std::uint16_t lid = 0;
  std::optional<std::pair<Guid, int>> peer{};  // the GUID and port number at the other end
  std::optional<ManagerState> manager{};
  LinkPort link{};
};

struct SubnetNode {
  Guid guid{};
  bool is_switch = false;
  bool is_listed = false;  // false if the scan saw it only as a neighbour
  std::uint32_t model = 0;
  std::string description{};
  std::map<int, SubnetPort> ports{};
  std::vector<std::uint8_t> routes{};  // the egress port for each LID

  SubnetPort& port(int number) { return ports.try_emplace(number, SubnetPort{number}).first->second; }
  // On an NDR switch, each cage has two ports.
  bool has_twin_cages() const {
    constexpr std::uint32_t kQuantum2 = 0xD2F2;
    return model == kQuantum2 || contains(description, "QM97") || contains(description, "Quantum-2");
  }
  // A switch in split-ready mode, or of a later generation, has more ports and numbers them differently.
  bool has_known_faceplate() const { return ports.empty() || ports.rbegin()->first <= (has_twin_cages() ? 65 : 41); }
};

struct Subnet {
  std::map<Guid, SubnetNode> nodes{};

  SubnetNode& node(Guid guid) { return nodes.try_emplace(guid, SubnetNode{guid}).first->second; }
};

struct ScannedSubnet {
  DeviceId from{};
  std::string adapter;
  std::optional<PlaneId> plane;
  Result<Subnet> subnet;
};

}  // namespace starctl
