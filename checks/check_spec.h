#pragma once

#include <cstdint>
#include <string_view>

#include "devices/host/optional_collector.h"

namespace starctl {

// The kind of evidence that a check judges. It comes from the view that the check's function takes.
enum class Needs : std::uint8_t { plan, login, host, cabling, links, sweep, ping, load, idle_hosts, whole_run, paste };

enum class Weight : std::uint8_t {
  blocking,  // a host that fails is left out of later stages, and a plan that fails is refused
  fault,
  tuning,  // never changes a diagnosis
};

// The part that a diagnosis suspects when the check fails.
enum class Blames : std::uint8_t {
  host,  // for a check of a host or under load; the other checks then name no part by themselves
  gpu,
  nic,
  cable,
  nothing,  // the failure is reported on whichever host noticed it
};

// Everything about a check but its code. `explain` and docs/checks.md show the texts.
struct CheckSpec {
  std::string_view id;
  Weight weight = Weight::fault;
  std::string_view summary;
  std::string_view reads;
  std::string_view why;
  std::string_view remedy;
  OptionalCollector collector = OptionalCollector::nothing;
  Blames blames = Blames::host;
  std::string_view profile_key{};   // the key of a profile that makes this check strict
  bool is_essential = false;        // a playbook cannot skip it, or its stage could pass having measured nothing
  bool can_be_waived = true;        // false where a failure means that nothing was measured
  bool reads_kernel_log = false;    // so a failure may be in the past
  bool fails_on_down_link = false;  // so it also fails on a link that starctl itself has shut
  bool depends_on_flows = false;    // only probing the same flows again can clear a failure
  bool is_of_whole_switch = false;  // its result does not depend on which ports were selected
  bool is_from_playbook = false;    // a site's own check, which lives only as long as its playbook
  Needs needs = Needs::host;
};

// Stands for a site's own check, which counts as a check of a host.
inline constexpr CheckSpec kSiteCheckSpec{};

}  // namespace starctl
