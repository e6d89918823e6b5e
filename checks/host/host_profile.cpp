#include "checks/declarations.h"

namespace starctl::checks {
namespace {

void judge(const Cluster& cluster, Findings& findings) {
  for (const DeviceId host : cluster.hosts) {
    const std::string& profile = cluster.inventory[host].profile;
    if (profile.empty()) {
      findings.on(host).skip("no profile, so hosts are compared with each other");
    } else {
      findings.on(host).error(
          {concat("starctl has no limits for profile '", profile, "'; its hosts were only compared with each other"),
           "Remove `profile` to judge by comparison alone."});
    }
  }
}

}  // namespace

Check host_profile() {
  return {{.id = "host.profile",
           .needs = Needs::capture,
           .weight = Weight::tuning,
           .summary = "the host was held to the profile that it names",
           .reads = "The host's `profile` in the inventory.",
           .why = "A host that names a profile has not passed until it has been held to that profile's limits.",
           .remedy = "Name a profile that starctl knows."},
          judge};
}

}  // namespace starctl::checks
