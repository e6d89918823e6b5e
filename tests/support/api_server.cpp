#include "tests/support/api_server.h"

#include <stdexcept>

#include "tests/support/program.h"

namespace starctl {

ApiServer::ApiServer(const std::string& root, const Answer& answer, const std::string& authorization) {
  const Ran made = run({"sh", "-c", lab::certificate_script(scratch_ / ".", {"127.0.0.1"})});
  if (made.status != 0) throw std::runtime_error(made.err);
  service_ = std::make_unique<lab::HttpsService>(lab::HttpsService::Settings{
      scratch_ / ".", "127.0.0.1", 0, kUser, kPassword,
      [answer](const auto& /*host*/, const auto& path) { return answer(path); }, root, authorization});
}

}  // namespace starctl
