#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "checks/site_check.h"
#include "evidence/load_settings.h"
#include "playbooks/judge/waivers.h"

namespace starctl {

constexpr int kPlaybookVersion = 1;

enum class StageKind : std::uint8_t { login, checks, cabling, links, sweep, ping, rdma, collectives, storage, soak };
constexpr auto enum_names(StageKind /*tag*/) {
  return names("login", "checks", "cabling", "links", "sweep", "ping", "rdma", "collectives", "storage", "soak");
}

struct Stage {
  std::string name;
  StageKind kind = StageKind::checks;
  std::vector<const Check*> checks{};
  SweepSettings sweep{};
  Millis sample{1000};    // between the two readings of the error counters
  Millis listen{35'000};  // for LLDP, which most switches send every 30 s
  LinkLimits limits{};
  std::uint32_t wave_size = 0;  // 0 for as many as are safe
  PingSettings ping{};
  LoadSettings load{};

  bool reads_links() const { return kind == StageKind::cabling || kind == StageKind::links; }
  bool applies_load() const { return kind >= StageKind::rdma; }

  bool wants(Costly evidence) const {
    return std::any_of(checks.begin(), checks.end(),
                       [&](const Check* check) { return check->spec.costly == evidence; });
  }
};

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

  std::vector<std::string> known_check_ids() const;  // starctl's, and its own
  bool runs(const Check* check) const;
};

// A run's own copy lacks the stages that were skipped, and with them the use of some of its checks.
enum class PlaybookOrigin : std::uint8_t { user, run };

Result<Playbook> parse_playbook(const std::string& file, std::string_view text,
                                PlaybookOrigin origin = PlaybookOrigin::user);

// A built-in playbook's name, or a file.
Result<Playbook> load_playbook(const std::string& name_or_path, PlaybookOrigin origin = PlaybookOrigin::user);

// Gives every stage these settings, by their keys in a playbook. A blank one changes nothing.
Outcome override_settings(const std::map<std::string, std::string>& settings, Playbook& playbook);

// With every check and setting spelt out, so that a later starctl replays it with these and not its own defaults.
std::string write_playbook(const Playbook& playbook);

// Takes the named stages out. The first cannot be.
Outcome skip_stages(const std::vector<std::string>& names, Playbook& playbook);

}  // namespace starctl
