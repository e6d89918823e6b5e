#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "checks/finding.h"
#include "core/enum_names.h"
#include "reports/model/acceptance_traits.h"
#include "reports/model/strength.h"

// The terms of acceptance, and how far the runs meet them.
namespace starctl {

// The checks that terms treat specially.
constexpr std::string_view kBitErrorCheck = "link.prbs";
constexpr std::string_view kSoakCheck = "soak.traffic";
constexpr std::string_view kProfileCheck = "host.profile";

enum class AssetKind : std::uint8_t { host, network_switch, gpu, nic, module };
constexpr auto enum_names(AssetKind /*tag*/) { return names("host", "switch", "gpu", "nic", "module"); }

struct Contract {
  std::string customer{};
  std::string supplier{};
  std::string site{};
  std::string reference{};
};

// One line of the order.
struct OrderedEquipment {
  AssetKind kind = AssetKind::host;
  std::string model{};  // words that the model must have; empty for any model
  std::size_t count = 0;
  std::vector<std::string> serials{};
};

struct CheckTerms {
  const CheckSpec* spec = nullptr;
  Strength least{};
  std::optional<std::string> excluded{};  // the reason, if the terms leave it out; it may be empty
};

// What the terms ask of one kind of stage.
struct StageTerms {
  std::string name;  // as in the acceptance playbook
  AcceptanceTraits traits{};
  bool tests_uplinks = false;
  bool applies_load = false;
  bool is_named = false;                  // the terms file lists it, so it is required even if it applies to no host
  std::optional<std::string> excluded{};  // as in CheckTerms
  std::map<std::string, CheckTerms, std::less<>> checks{};
  std::string main_limit{};  // for people

  bool requires_check(std::string_view id) const {
    const auto check = checks.find(id);
    return !excluded && check != checks.end() && !check->second.excluded;
  }
};

struct Terms {
  bool is_built_in = true;
  Contract contract{};
  std::vector<OrderedEquipment> equipment{};
  std::vector<StageTerms> stages{};  // every kind that acceptance can require, in the order of the tests
  Millis min_soak{};
  Millis min_bit_error_test{};
  std::optional<Millis> max_age{};
  std::optional<std::string> rack_traffic_excluded{};

  const StageTerms* stage_with(std::string_view check) const {
    const auto found = std::ranges::find_if(stages, [&](const auto& stage) { return stage.checks.contains(check); });
    return found != stages.end() ? &*found : nullptr;
  }
  bool excludes(std::string_view check) const {
    const StageTerms* stage = stage_with(check);
    return stage != nullptr && !stage->requires_check(check);
  }
};

enum class TermState : std::uint8_t { met, waived, not_met, failed };
constexpr auto enum_names(TermState /*tag*/) { return names("met", "waived", "not_met", "failed"); }

struct TermResult {
  std::string id;  // for programs
  std::string title;
  std::string required{};
  std::string measured{};
  TermState state = TermState::not_met;
  std::string remedy{};  // for the operator, so it may name flags and checks
};

struct Omission {  // something that was not tested
  std::string what;
  std::string why;
};

}  // namespace starctl
