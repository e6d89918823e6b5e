#include "playbooks/profile/capture_profile.h"

#include "checks/profile_capture.h"
#include "playbooks/judge/judge.h"

namespace starctl {

CapturedProfile profile_from_run(RunPlan plan, const ClusterFacts& facts, const std::string& name) {
  const DeviceId host = plan.scope.hosts().front();
  Profile& profile = plan.profiles[name] = capture_profile(facts[host], name);
  plan.inventory.set_profile(host, name);
  std::map<std::string, std::string> loosened;
  for (const Finding& finding : judge_run(plan, facts).findings) {
    const bool falls_short =
        finding.status == Status::fail || (finding.status == Status::error && finding.check == "roce.ecn");
    if (falls_short && !finding.spec->profile_key.empty())
      loosened.emplace(finding.spec->profile_key, fmt::format("{} found {}", finding.check, finding.observed));
  }
  Profile::fields(
      [&](const char* section, const char* key, auto& member) {
        if (loosened.contains(fmt::format("{}.{}", section, key))) member = {};
      },
      profile);
  const Profile* base = suggest_profile(facts[host]);
  CapturedProfile captured{write_profile(profile, base != nullptr ? base : &default_limits()), {}};
  for (const auto& [key, why] : loosened) captured.left_open.push_back(fmt::format("{}: any, because {}", key, why));
  return captured;
}

}  // namespace starctl
