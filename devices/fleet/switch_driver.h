#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "devices/switches/switch_os.h"
#include "devices/transport/https_client.h"
#include "devices/transport/pool.h"

namespace starctl {

// Queues a fetch of the raw state of a switch's ports, as its OS describes. devices/switches/port_capture.h parses it.
void fetch_switch_ports(Pool& pool, const Device& device, ReadKind read_kind,
                        std::function<void(Result<std::vector<Captured>>)> done);

inline bool has_switch_password(const PoolOptions& options) { return options.passwords.switch_login.has_value(); }
inline bool is_reached_by_api(const Device& device, const PoolOptions& options) {
  return switch_os(device.os).uses_api(has_switch_password(options));
}

// The API is reached by the same route as SSH to the switch.
Result<HttpsOptions> api_options_for(Pool& pool, const Device& device, std::uint16_t default_port);

// Asks for its options, and connects, only at the first request.
class HttpsSwitchApi : public SwitchApi {
 public:
  HttpsSwitchApi(std::function<Result<HttpsOptions>()> options, Millis timeout,
                 const std::atomic<bool>& stop = kNeverStopped)
      : options_(std::move(options)), timeout_(timeout), stop_(stop) {}

  Result<ApiReply> get(const std::string& path) override { return send("GET", path, nullptr); }
  Result<ApiReply> post(const std::string& path, const std::string& json) override { return send("POST", path, &json); }
  Result<ApiReply> patch(const std::string& path, const std::string& json) override {
    return send("PATCH", path, &json);
  }
  Millis timeout() const override { return timeout_; }
  Clock::time_point now() const override { return Clock::now(); }
  void pause(Millis time) override { std::this_thread::sleep_for(time); }

 private:
  Result<ApiReply> send(const char* method, const std::string& path, const std::string* json);

  std::function<Result<HttpsOptions>()> options_;
  Millis timeout_;
  const std::atomic<bool>& stop_;
  std::optional<HttpsClient> client_;
};

}  // namespace starctl
