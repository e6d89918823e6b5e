#pragma once

#include "checks/site_check.h"
#include "evidence/manifest.h"
#include "playbooks/judge/stage.h"
#include "playbooks/judge/waivers.h"

namespace starctl {

enum class ProfileNeed : std::uint8_t { optional, required };
constexpr auto enum_names(ProfileNeed /*tag*/) { return names("optional", "required"); }

// Which runs get a folder, where --out names none.
enum class Keep : std::uint8_t { always, failed };
constexpr auto enum_names(Keep /*tag*/) { return names("always", "failed"); }

struct Playbook {
  std::string name;
  std::vector<Stage> stages{};
  ProfileNeed profiles = ProfileNeed::optional;
  Keep keep = Keep::always;
  std::vector<std::shared_ptr<const SiteCheck>> site_checks{};
  std::vector<Waiver> waivers{};

  bool runs(const Check* check) const {
    return std::ranges::any_of(stages, [&](const Stage& stage) { return std::ranges::count(stage.checks, check) > 0; });
  }
  // The settings of its first stage of this kind; null if it has none.
  template <class Kind>
  const Kind* find() const {
    const auto found = std::ranges::find_if(stages, [](const Stage& stage) { return stage.as<Kind>() != nullptr; });
    return found != stages.end() ? found->template as<Kind>() : nullptr;
  }
};

// What a run sets out to do. With its records, this is all that a judgement depends on.
struct RunPlan {
  Manifest manifest;
  Inventory inventory;
  Playbook playbook;
  Scope scope;
  Profiles profiles;
};

}  // namespace starctl
