#pragma once

#include "playbooks/stages/cabling/stage.h"
#include "playbooks/stages/stage_base.h"

namespace starctl {

struct LinksStage : NetworkStage {
  static constexpr StageTraits kTraits{
      .name = "links",
      .summary = "Reads both ends of every cable. With `--apply`, it also runs the PRBS test.",
      .reads_links = true,
      .needs_cables = true,
      .tests_uplinks = true,
      .acceptance = {.title = "Link and switch health",
                     .required_on = RequiredOn::cabled_hosts,
                     .tests_nics = true,
                     .tests_modules = true}};

  Millis sample{1000};  // between the two readings of the error counters
  Millis listen = CablingStage().listen;
  LinkLimits pass_marks{};
  std::uint32_t wave_size = 0;  // links in test mode at once; 0 for as many as are safe

  std::vector<StageSetting> settings() {
    return {setting("sample", sample),
            setting("listen", listen),
            setting("max_optical_loss", pass_marks.max_optical_loss),
            setting("max_raw_ber", pass_marks.max_raw_ber),
            setting("max_ber", pass_marks.max_ber),
            setting("max_module_temperature", pass_marks.max_module_temperature),
            setting("test_ber", pass_marks.test_ber),
            setting("confidence", pass_marks.confidence),
            setting("wave_size", wave_size, 0, 1'000'000)};
  }
  void validate(const YamlSection& entry) const {
    if (pass_marks.confidence.value < 0.5 || pass_marks.confidence.value >= 1)
      entry.complain("confidence", "confidence: it must be at least 50%, and below 100%");
  }
  bool needs_apply() const { return true; }
  std::vector<Limit> limits() const {
    return {{"BER before FEC", "at most " + to_string(pass_marks.max_raw_ber)},
            {"BER after FEC", "at most " + to_string(pass_marks.max_ber)},
            {"Optical loss", "at most " + to_string(pass_marks.max_optical_loss)}};
  }
  Strength strength(std::string_view check, const Inventory& inventory) const;
  bool collect(Collection& run) const;
  LinksView assess(Assessment& run) const;
};

}  // namespace starctl
