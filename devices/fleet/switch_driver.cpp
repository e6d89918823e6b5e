#include "devices/fleet/switch_driver.h"

#include <atomic>
#include <memory>

#include "core/text.h"
#include "devices/cumulus/nvue.h"
#include "devices/eos/eapi.h"
#include "devices/fleet/fleet.h"
#include "devices/linux/linux_ports.h"
#include "devices/parsing/shell_steps.h"
#include "devices/sonic/sonic.h"
#include "devices/transport/https_client.h"

namespace starctl {
namespace {

constexpr std::uint16_t kNvuePort = 8765;
constexpr std::uint16_t kEapiPort = 443;
constexpr Bytes kMostFromASwitch{std::uint64_t{64} << 20U};

class ShellDriver : public SwitchDriver {
 public:
  void read(Pool& pool, const Device& device, Look look, Finished done) const override {
    const bool is_sonic = device.os == Os::sonic;
    const Target target = target_for(device);
    const std::string script = steps_script(linux_switch_steps(look, is_sonic) + (is_sonic ? sonic_steps(look) : ""));
    pool.run(target, {"sh", script, kMostFromASwitch, reads_counters(look) ? 2U : 1U},
             [done = std::move(done)](const CommandResult& result) {
               done(result.failure ? Result<std::vector<Captured>>(*result.failure) : steps_in(result.out));
             });
  }
};

// One connection, and requests one after another. The first must succeed; a refused login is not tried twice.
class ApiDriver : public SwitchDriver {
 public:
  void read(Pool& pool, const Device& device, Look look, Finished done) const override {
    const auto options = api_options_for(pool, device);
    const auto items = std::make_shared<Result<std::vector<Captured>>>(Error{});
    pool.offload(
        [=, this](const std::atomic<bool>& stop) { *items = options ? fetch(*options, look, stop) : options.error(); },
        [items, done = std::move(done)] { done(std::move(*items)); });
  }

 private:
  virtual std::vector<std::string> requests(Look look) const = 0;
  virtual std::vector<std::string> further_requests(Look /*look*/, std::string_view /*first_reply*/) const {
    return {};
  }
  virtual Result<HttpsReply> send(HttpsClient& client, const std::string& request) const = 0;

  Result<std::vector<Captured>> fetch(const HttpsOptions& options, Look look, const std::atomic<bool>& stop) const {
    HttpsClient client(options, stop);
    std::vector<Captured> items;
    auto wanted = requests(look);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      auto reply = send(client, wanted[i]);
      if (!reply) return reply.error();
      if (i == 0 && (reply->status == 401 || reply->status == 403))
        return Error{fmt::format("its API refused {} (HTTP {})", options.user, reply->status),
                     "Check the password. A factory password must be changed before the API takes it.",
                     ErrorKind::login_refused};
      Captured& item =
          items.emplace_back(Captured{.name = wanted[i], .command = wanted[i], .out = std::move(reply->body)});
      if (reply->status != 200)
        item = {.name = wanted[i],
                .end = CaptureEnd::failed,
                .command = wanted[i],
                .err = fmt::format("HTTP {}", reply->status)};
      if (i > 0) continue;
      const auto more = further_requests(look, item.out);
      wanted.insert(wanted.end(), more.begin(), more.end());
    }
    return items;
  }
};

class NvueDriver : public ApiDriver {
  std::vector<std::string> requests(Look look) const override { return nvue_resources(look); }
  std::vector<std::string> further_requests(Look look, std::string_view first_reply) const override {
    return reads_counters(look) && look != Look::traffic ? nvue_port_resources(first_reply)
                                                         : std::vector<std::string>();
  }
  Result<HttpsReply> send(HttpsClient& client, const std::string& request) const override {
    return client.get("/nvue_v1/" + request);
  }
};

// One command a request: in a batch, one that a release lacks would end all that follow.
class EapiDriver : public ApiDriver {
  std::vector<std::string> requests(Look look) const override { return eapi_commands(look); }
  Result<HttpsReply> send(HttpsClient& client, const std::string& request) const override {
    return client.post("/command-api", eapi_request({request}));
  }
};

}  // namespace

Result<HttpsOptions> api_options_for(Pool& pool, const Device& device) {
  Target target = target_for(device);
  target.port = fmt::to_string(device.api.port.value_or(device.os == Os::eos ? kEapiPort : kNvuePort));
  const auto& password = pool.options().passwords.for_login_to(target);
  if (!password)
    return Error{"its API needs a password", "Give it with --ask-switch-password.", ErrorKind::login_refused};
  const auto service = pool.service_of(target);
  if (!service) return service.error();
  const std::string host =
      contains(service->host_name, ":") ? fmt::format("[{}]", service->host_name) : service->host_name;
  return HttpsOptions{fmt::format("https://{}:{}", host, target.port),
                      service->user,
                      *password,
                      device.api.tls,
                      device.api.ca,
                      "",
                      pool.options().timeout,
                      "api",
                      "",
                      service->connect};
}

const SwitchDriver& driver_for(const Device& device, const PoolOptions& options) {
  static const ShellDriver shell;
  static const NvueDriver nvue;
  static const EapiDriver eapi;
  if (device.os == Os::eos) return eapi;
  if (speaks_nvue(device, options)) return nvue;
  return shell;
}

}  // namespace starctl
