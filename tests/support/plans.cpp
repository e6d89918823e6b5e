#include "tests/support/plans.h"

#include "core/text.h"
#include "inventory/loader.h"

namespace starctl {
namespace {

class ClosBuilder {
 public:
  explicit ClosBuilder(const ClosShape& shape) : shape_(shape) {
    plan.name = "clos";
    plan.add_plane({.name = "compute", .transport = Transport::ethernet, .routing = shape.routing});
    for (int i = 1; i <= shape.pods * shape.units * shape.hosts; ++i) plan.add_device({fmt::format("h{}", i)});
    for (int pod = 0; pod < shape.pods; ++pod) add_pod(pod);
  }

  Inventory plan;

 private:
  DeviceId switch_named(Role role, int index) {
    const std::string name = fmt::format("{}{}", name_of(role), index + 1);
    plan.add_device({name, role, Os::none});
    return *plan.find_device(name);
  }

  void connect(DeviceId lower, DeviceId upper, const std::string& lower_port = "") {
    const auto port = [&](DeviceId device, const std::string& name, std::uint32_t side) {
      const InterfaceAddress address{Ipv4{0xC6120000 + static_cast<std::uint32_t>(plan.port_count()) + side}, 31};
      return Port{device, name.empty() ? fmt::format("p{}", plan.ports_of(device).size()) : name, address};
    };
    plan.add_cable({PlaneId{}, {port(lower, lower_port, 0), port(upper, "", 1)}});
  }

  void add_pod(int pod) {
    for (int leaf = pod * shape_.units * shape_.rails; leaf < (pod + 1) * shape_.units * shape_.rails; ++leaf) {
      for (int host = 0; host < shape_.hosts; ++host) {
        connect(id_at<DeviceId>(leaf / shape_.rails * shape_.hosts + host), switch_named(Role::leaf, leaf),
                fmt::format("rail{}", leaf % shape_.rails));
      }
      for (int uplink = 0; uplink < shape_.spines * shape_.parallel; ++uplink) {
        connect(switch_named(Role::leaf, leaf),
                switch_named(Role::spine, pod * shape_.spines + uplink / shape_.parallel));
      }
    }
    for (int core = 0; core < shape_.spines * shape_.cores; ++core) {
      connect(switch_named(Role::spine, pod * shape_.spines + core / shape_.cores), switch_named(Role::core, core));
    }
  }

  ClosShape shape_;
};

}  // namespace

Inventory clos(const ClosShape& shape) { return ClosBuilder(shape).plan; }

Result<Inventory> load_text(const std::string& cluster, const std::string& cables) {
  return load_inventory("cluster.yaml", [&](const std::string& path) -> Result<std::string> {
    if (path == "cluster.yaml" || path == "cables.csv") return path == "cluster.yaml" ? cluster : cables;
    return Error{fmt::format("cannot read {}", path)};
  });
}

}  // namespace starctl
