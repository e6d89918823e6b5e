#include "devices/fleet/switch_driver.h"

#include "devices/fleet/fleet.h"
#include "devices/parsing/shell_steps.h"

namespace starctl {

namespace {

constexpr Bytes kMostFromASwitch{std::uint64_t{64} << 20U};

// Sends the requests one after another over one connection. A refused login is not tried twice.
Result<std::vector<Captured>> fetch_from_api(const ApiReader& reader, const HttpsOptions& options, ReadKind read_kind,
                                             const std::atomic<bool>& stop) {
  HttpsSwitchApi api([&] { return options; }, options.timeout, stop);
  std::vector<Captured> items;
  auto wanted = reader.requests(read_kind);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    auto reply = reader.send(api, wanted[i]);
    if (!reply) return reply.error();
    if (i == 0 && (reply->status == 401 || reply->status == 403))
      return Error{fmt::format("its API refused {} (HTTP {})", options.user, reply->status),
                   "Check the password. A factory password must be changed before the API accepts it.",
                   ErrorKind::login_refused};
    Captured& item = items.emplace_back(Captured{.name = wanted[i], .command = wanted[i]});
    if (reply->status == 200) {
      item.out = std::move(reply->body);
    } else {
      item.end = CaptureEnd::failed;
      item.err = fmt::format("HTTP {}", reply->status);
    }
    if (i == 0 && reader.further_requests != nullptr)
      std::ranges::copy(reader.further_requests(read_kind, item.out), std::back_inserter(wanted));
  }
  return items;
}

}  // namespace

void fetch_switch_ports(Pool& pool, const Device& device, ReadKind read_kind,
                        std::function<void(Result<std::vector<Captured>>)> done) {
  const SwitchOs& os = switch_os(device.os);
  if (os.shell && !is_reached_by_api(device, pool.options())) {
    std::string steps = os.shell->steps(read_kind);
    if (read_kind == ReadKind::health && os.hardware) steps += os.hardware->steps();
    pool.run(target_for(device), {"sh", steps_script(steps), kMostFromASwitch, reads_counters(read_kind) ? 2U : 1U},
             [done = std::move(done)](const CommandResult& result) {
               done(result.failure ? Result<std::vector<Captured>>(*result.failure) : steps_in(result.out));
             });
    return;
  }
  const Error unsupported = os.unsupported(SwitchCapability::port_reading);
  const auto options = os.api ? api_options_for(pool, device, os.api->default_port) : unsupported;
  const auto items = std::make_shared<Result<std::vector<Captured>>>(Error{"its API was not read"});
  pool.offload(
      [items, options, read_kind, reader = os.api](const std::atomic<bool>& stop) {
        *items = options ? fetch_from_api(*reader, *options, read_kind, stop) : options.error();
      },
      [items, done = std::move(done)] { done(std::move(*items)); });
}

Result<HttpsOptions> api_options_for(Pool& pool, const Device& device, std::uint16_t default_port) {
  Target target = target_for(device);
  target.port = fmt::to_string(device.api.port.value_or(default_port));
  const auto& password = pool.options().passwords.for_login_to(target);
  if (!password)
    return Error{"its API needs a password", "Give it with --ask-switch-password.", ErrorKind::login_refused};
  const auto service = pool.service_of(target);
  if (!service) return service.error();
  const std::string host =
      contains(service->host_name, ":") ? fmt::format("[{}]", service->host_name) : service->host_name;
  return HttpsOptions{.origin = fmt::format("https://{}:{}", host, target.port),
                      .user = service->user,
                      .password = *password,
                      .tls = device.api.tls,
                      .ca_file = device.api.ca,
                      .timeout = pool.options().timeout,
                      .key = "api",
                      .connect = service->connect};
}

Result<ApiReply> HttpsSwitchApi::send(const char* method, const std::string& path, const std::string* json) {
  if (!client_) {
    const auto options = options_();
    if (!options) return options.error();
    client_.emplace(*options, stop_);
  }
  auto reply = client_->request(method, path, json);
  if (!reply) return reply.error();
  return ApiReply{reply->status, std::move(reply->body)};
}

}  // namespace starctl
