#include <cmath>

#include "checks/fabric/swept_cables.h"

namespace starctl::checks {
namespace {

void judge_fabric_background(const SweepView& cluster, Findings& findings) {
  const Ratio limit = cluster.fabric.settings.max_loss;
  for (const DeviceId host : cluster.hosts) {
    PacketTally packets;
    for (const PortId port : cluster.inventory.ports_of(host))
      packets += cluster.fabric.clear_towards(peer_of(port)).both();
    const double allowed = limit.value * static_cast<double>(packets.sent);
    if (packets.sent == 0) {
      findings.on(host).skip("it sent no probe that avoids the faults");
    } else if (static_cast<double>(packets.lost) > allowed + 4 * std::sqrt(allowed)) {  // 4 standard deviations
      findings.on(host).fail("loss of at most " + to_string(limit),
                             "its flows lose packets that no cable or switch explains");
    } else {
      findings.on(host).pass(describe(packets));
    }
  }
}

}  // namespace

Check fabric_background() {
  return {{.id = "fabric.background",
           .summary = "the host's packet loss is within the limit on paths that avoid the located faults",
           .reads = "The packet counts of the host's probe flows that cross no located fault.",
           .why = "Loss all over the fabric points to no single cable or switch, but it still slows jobs.",
           .remedy = "Look for congestion, or for a policer or queue setting that all switches share.",
           .blames = Blames::nothing},
          judge_fabric_background};
}

}  // namespace starctl::checks
