#include "tests/support/redfish_server.h"

#include "core/text.h"
#include "tests/lab/server/server.h"
#include "tests/support/program.h"

namespace starctl {

RedfishServer::RedfishServer(const Behaviour& behaviour) {
  const Ran made = run({"sh", "-c", lab::certificate_script(scratch_ / ".", {"127.0.0.1"})});
  if (made.status != 0) throw std::runtime_error(made.err);
  auto files = lab::stand_in_server({}).files;
  for (const auto& [path, json] : behaviour.resources) files[lab::redfish_file(path)] = json;
  const auto answer = [this, files, behaviour](const std::string& /*host*/,
                                               const std::string& path) -> lab::HttpsAnswer {
    if (requests_++ < behaviour.busy_replies) return {503};
    const auto found = files.find(lab::redfish_file(path));
    if (found == files.end() || found->second.empty()) return {};
    return {200, found->second, !path.empty() && path == behaviour.stalls_at};
  };
  service_ = std::make_unique<lab::HttpsService>(
      lab::HttpsService::Settings{scratch_ / ".", "127.0.0.1", 0, kUser, kPassword, answer});
}

std::string RedfishServer::address() const { return fmt::format("127.0.0.1:{}", service_->port()); }

}  // namespace starctl
