#include "checks/host.h"
#include "checks/profile_capture.h"

namespace starctl::checks {
namespace {

void judge_host_profile(const Host& host) {
  const Profile* suggested = suggest_profile(host.facts);
  const std::string advice = suggested != nullptr ? fmt::format("its hardware fits `profile: {}`", suggested->name)
                                                  : "`starctl profile capture HOST` writes one";
  if (host.profile.is_named()) return host.on().pass(host.profile.name);
  if (host.cluster.context.profile_required)
    return host.on().error({"no profile, so it was only compared with other hosts; " + advice,
                            "Name a built-in profile in the inventory, or one captured from a known-good host."});
  host.on().skip("no profile; " + advice);
}

}  // namespace

Check host_profile() {
  return {{.id = "host.profile",
           .weight = Weight::tuning,
           .summary = "the host was checked against a hardware profile",
           .reads = "The host's `profile` in the inventory, and its GPU model.",
           .why = "Comparing hosts cannot find a fault that they all share, so `acceptance` requires a profile.",
           .remedy = "Name a profile in the inventory.",
           .can_be_waived = false},
          each_host(judge_host_profile)};
}

}  // namespace starctl::checks
