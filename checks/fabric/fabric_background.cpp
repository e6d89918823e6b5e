#include <cmath>

#include "checks/declarations.h"
#include "checks/fabric/swept_cables.h"

namespace starctl::checks {
namespace {

void judge(const Cluster& cluster, Findings& findings) {
  const PacketTally& packets = cluster.fabric->elsewhere;
  const Ratio limit = cluster.fabric->settings.max_loss;
  const double allowed = limit.value * static_cast<double>(packets.sent);
  if (packets.sent == 0) {
    findings.on_cluster().skip("no probe was counted; see fabric.coverage");
  } else if (static_cast<double>(packets.lost) > allowed + 3 * std::sqrt(allowed)) {
    findings.on_cluster().fail("loss of at most " + to_string(limit),
                               describe(packets) + " that no cable or switch explains");
  } else {
    findings.on_cluster().pass(describe(packets));
  }
}

}  // namespace

Check fabric_background() {
  return {{.id = "fabric.background",
           .needs = Needs::sweep,
           .weight = Weight::fault,
           .summary = "the fabric as a whole delivers its packets",
           .reads = "The counts of all flows that cross no located fault.",
           .why = "Loss that is everywhere singles out no part, and must not pass for that reason.",
           .remedy = "Look for congestion, or for a policer or queue setting that every switch shares."},
          judge};
}

}  // namespace starctl::checks
