#pragma once

#include "core/formats/fact_tree.h"
#include "devices/fleet/levers.h"
#include "devices/transport/https_client.h"

// A Cumulus switch is configured either through NVUE or through its files. NVUE's API answers in both cases, but
// applying a revision writes those files anew from NVUE's own model. So NVUE is used only for what its applied revision
// holds, and its question whether to overwrite a file is answered with no. The levers of one call are of one kind, on
// one switch.
namespace starctl {

// What NVUE was last told to apply.
class NvueConfiguration {
 public:
  // It first waits for a revision that is being applied, which may be that of a run that gave up or was killed.
  static Result<NvueConfiguration> read(HttpsClient& api, Millis patience);

  explicit NvueConfiguration(FactTree applied) : applied_(std::move(applied)) {}

  // Where NVUE has the port or the drain. Empty if NVUE does not manage it.
  std::optional<Position> position_of(const Lever& lever) const;
  // A lever that was moved out over SSH goes back the same way.
  bool can_move(const Lever& lever, Position to) const;

  std::string patch_to_move(const std::vector<Lever>& levers, Position to) const;

 private:
  FactTree applied_;
};

enum class NvueApply : std::uint8_t { applied, declined };  // it is declined where NVUE warns, and nothing changes

Result<NvueApply> apply_nvue_revision(HttpsClient& api, const std::string& patch, Millis patience);
std::vector<std::string> nvue_requests_for(const std::string& patch);

}  // namespace starctl
