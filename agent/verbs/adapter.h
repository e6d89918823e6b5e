#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/group.h"
#include "agent/verbs/library.h"

namespace starctl::agent {

// One RDMA port, ready for use. Its device stays open for the agent's life, so later rounds start at once.
class Adapter {
 public:
  explicit Adapter(RailConfig rail);

  const RailConfig& rail() const { return rail_; }
  ibv_pd* domain() const { return device_->domain; }
  const ibv_device_attr& limits() const { return device_->limits; }
  bool is_software() const { return device_->is_software; }
  bool is_ethernet() const { return port_.link_layer == IBV_LINK_LAYER_ETHERNET; }
  std::uint16_t partition_index() const { return partition_index_; }
  std::uint32_t mtu() const { return 128U << static_cast<unsigned>(port_.active_mtu); }
  std::string sysfs() const { return "/sys/class/infiniband/" + rail_.device; }
  RailAddress address() const;

  // Returns the local GID and the peer's: the best kind that both have, or else each side's best.
  std::pair<OfferedGid, OfferedGid> gids_for(const RailAddress& peer) const;
  ibv_ah_attr route_to(const RailAddress& peer, std::uint32_t flow_label) const;
  Owned<ibv_cq> completion_queue(int entries, ibv_comp_channel* channel = nullptr) const;
  // The error for a verb that failed and set errno.
  AgentException verb_error(const std::string& what) const;

 private:
  struct Device {
    ibv_pd* domain = nullptr;
    ibv_device_attr limits{};
    bool is_software = false;
  };

  const Device& open() const;
  std::optional<OfferedGid> gid_at(int index) const;
  void choose_gids();
  void choose_partition();

  RailConfig rail_;
  const Device* device_;
  ibv_port_attr port_{};
  std::vector<OfferedGid> gids_;
  std::uint16_t partition_index_ = 0;
};

}  // namespace starctl::agent
