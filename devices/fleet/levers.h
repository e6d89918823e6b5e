#pragma once

#include <memory>
#include <vector>

#include "devices/fleet/fleet.h"
#include "devices/fleet/scheduler.h"
#include "devices/isolation.h"
#include "devices/transport/https_client.h"

namespace starctl {

struct LeverReading {
  Position position = Position::in_service;
  bool is_anothers = false;  // a scheduler shows who drained a host; a port does not
  std::vector<std::string> routes{};
  bool is_down = false;  // the scheduler has given the host up
};

// Reads and moves the levers of every kind of device. An interruption does not stop a call.
class Levers {
 public:
  Levers(Fleet& fleet, const Inventory& inventory) : fleet_(fleet), inventory_(inventory) {}

  // Opens a shell on their devices now, so that neither a change nor its undoing waits for a login.
  void log_in_ahead(const std::vector<Lever>& levers);
  std::vector<Result<LeverReading>> read(const std::vector<Lever>& levers);
  // All are tried. Moving one to where it is does no harm.
  Outcome move(const std::vector<Lever>& levers, Position to, const std::string& reason);
  std::vector<ShownCommand> commands_for(const std::vector<Lever>& levers, Position to, const std::string& reason);

  std::unique_ptr<Scheduler> scheduler_of(LeverKind kind) const;
  // The inventory's name of what the scheduler calls so.
  std::string host_of_node(const std::string& node) const;
  bool is_interrupted() const { return fleet_.is_interrupted(); }

 private:
  Result<DeviceId> runner_of(const Lever& lever) const;
  Result<HttpsOptions> api_of(const Lever& lever) const;
  std::vector<Result<LeverReading>> read_by_api(const std::vector<Lever>& levers);
  Outcome move_by_api(const std::vector<Lever>& levers, Position to);

  // On Cumulus, NVUE moves the levers that it manages, and a shell moves the others.
  bool may_use_nvue(const Lever& lever) const;
  void add_nvue_readings(const std::vector<Lever>& levers, const std::vector<std::size_t>& places,
                         std::vector<Result<LeverReading>>& readings);
  // These return the levers that are left for the shell.
  Result<std::vector<Lever>> move_by_nvue(const std::vector<Lever>& levers, Position to);
  std::vector<Lever> add_nvue_requests(const std::vector<Lever>& levers, Position to,
                                       std::vector<ShownCommand>& commands);

  Fleet& fleet_;
  const Inventory& inventory_;
};

}  // namespace starctl
