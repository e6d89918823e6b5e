#pragma once

#include "core/formats/fact_tree.h"
#include "core/result.h"
#include "core/units.h"
#include "devices/action.h"
#include "evidence/link_facts.h"

namespace starctl {

struct ApiReply {
  long status = 0;
  std::string body{};
};

// A connection to one switch's HTTPS API. An OS sends its requests through this, and so does no I/O itself.
class SwitchApi {
 public:
  virtual ~SwitchApi() = default;

  virtual Result<ApiReply> get(const std::string& path) = 0;
  virtual Result<ApiReply> post(const std::string& path, const std::string& json) = 0;
  virtual Result<ApiReply> patch(const std::string& path, const std::string& json) = 0;

  virtual Millis timeout() const = 0;  // of one request
  virtual Clock::time_point now() const = 0;
  virtual void pause(Millis time) = 0;
};

// The JSON of a successful reply. A JSON-RPC error is a failure, although it comes with HTTP 200.
Result<FactTree> api_answer_in(const Result<ApiReply>& reply);

// Whether each action's port is shut, according to the table.
std::vector<Result<ActionState>> port_readings_in(const Result<PortTable>& table,
                                                  const std::vector<DeviceAction>& actions);

}  // namespace starctl
