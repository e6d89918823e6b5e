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
    } else if (static_cast<double>(packets.lost) > allowed + 4 * std::sqrt(allowed)) {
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
           .summary = "the host's flows lose no more than the limit, apart from located faults",
           .reads = "The counts of the host's flows that cross no located fault.",
           .why = "Loss that is everywhere singles out no part, and must not pass for that reason.",
           .remedy = "Look for congestion, or for a policer or queue setting that every switch shares.",
           .blames = Blames::nothing},
          judge_fabric_background};
}

}  // namespace starctl::checks
