#include "playbooks/watch/metrics_server.h"

#include <httplib.h>

#include "core/text.h"

namespace starctl {

MetricsServer::MetricsServer() : server_(std::make_unique<httplib::Server>()) {}

MetricsServer::~MetricsServer() { server_->stop(); }

Result<std::unique_ptr<MetricsServer>> MetricsServer::start(const std::string& where,
                                                            std::function<std::string()> render) {
  const auto colon = where.rfind(':');
  std::string address = colon == std::string::npos ? "127.0.0.1" : where.substr(0, colon);
  if (address.starts_with('[') && address.ends_with(']')) address = address.substr(1, address.size() - 2);
  const auto port = parse_number<std::uint16_t>(std::string_view(where).substr(colon + 1));
  if (address.empty() || port.value_or(0) == 0)
    return Error{fmt::format("'{}' is neither PORT nor ADDRESS:PORT", where)};
  auto made = std::make_unique<MetricsServer>();
  httplib::Server& server = *made->server_;
  server.new_task_queue = [] { return new httplib::ThreadPool(4); };
  // httplib's default, SO_REUSEPORT, would let two `watch` processes share a port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_keep_alive_max_count(1).set_payload_max_length(0);
  server.Get("/metrics", [render = std::move(render)](const auto& /*request*/, httplib::Response& response) {
    response.set_content(render(), "text/plain; version=0.0.4; charset=utf-8");
  });
  if (!server.bind_to_port(address, *port))
    return Error{fmt::format("cannot listen on {}:{}", address, *port), "Choose another port, or use --metrics off."};
  made->listener_ = std::jthread([&server] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return made;
}

}  // namespace starctl
