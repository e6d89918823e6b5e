#include "formats/digest.h"

#include "core/text.h"
#include "formats/host_capture.h"
#include "formats/linux_switch.h"
#include "formats/redfish.h"

namespace starctl {
namespace {

class Digester {
 public:
  Digester(const Inventory& inventory, ClusterFacts& facts) : inventory_(inventory), facts_(facts) {
    facts.devices.resize(inventory.devices().size());
  }

  Outcome operator()(const StageMark& mark) {
    facts_.stages[mark.stage] = mark.finished ? StageEnd::finished : StageEnd::interrupted;
    return Done{};
  }

  Outcome operator()(const Contact& contact) {
    const auto device = inventory_.find_device(contact.device);
    if (!device) return unknown(contact.device);
    DeviceFacts& facts = facts_.devices[index_of(*device)];
    if (facts.login) {
      facts.lost = contact.error;
    } else {
      facts.login = contact.error ? Fact<Done>(*contact.error) : Done{};
    }
    return Done{};
  }

  Outcome operator()(const Capture& capture) {
    const auto device = inventory_.find_device(capture.device);
    if (!device) return unknown(capture.device);
    DeviceFacts& facts = facts_.devices[index_of(*device)];
    if (inventory_[*device].is_host()) {
      read_host_capture(capture, facts);
    } else {
      read_linux_switch(capture.items, inventory_[*device].os, facts);
    }
    return Done{};
  }

  Outcome operator()(const BmcCapture& capture) {
    const auto device = inventory_.find_device(capture.device);
    if (!device) return unknown(capture.device);
    facts_.devices[index_of(*device)].bmc = read_bmc_capture(capture);
    return Done{};
  }

  Outcome operator()(const ProbePort& record) {
    const auto port = find(record.port);
    if (!port) return unknown(record.port.device + ":" + record.port.port);
    facts_.sweep.ports[*port] = record.error;
    return Done{};
  }

  Outcome operator()(TraceRecord& record) {
    const auto from = find(record.from);
    const auto to = find(record.to);
    if (!from || !to) return unknown(concat("a port of ", record.from.device, " or ", record.to.device));
    const FlowId id = record.trace.flow;
    facts_.sweep.flows[id] = {*from, *to, std::move(record.trace)};
    return Done{};
  }

  Outcome operator()(CountRecord& record) {
    if (!facts_.sweep.flows.contains(record.flow) || record.received > record.sent) {
      return Error{concat("the count of flow ", index_of(record.flow), " has no trace, or more received than sent")};
    }
    facts_.sweep.counts.push_back(std::move(record));
    return Done{};
  }

 private:
  static Error unknown(const std::string& name) {
    return Error{concat("a record names ", name, ", which the inventory lacks")};
  }

  std::optional<PortId> find(const PortName& name) const {
    const auto device = inventory_.find_device(name.device);
    return device ? inventory_.find_port(*device, name.port) : std::nullopt;
  }

  const Inventory& inventory_;
  ClusterFacts& facts_;
};

}  // namespace

Outcome digest(const Inventory& inventory, Record record, ClusterFacts& facts) {
  return std::visit(Digester(inventory, facts), record);
}

}  // namespace starctl
