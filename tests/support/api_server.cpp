#include "tests/support/api_server.h"

#include <stdexcept>

#include "tests/support/program.h"

namespace starctl {

ApiServer::ApiServer(const std::string& root, const Answer& answer, const std::string& authorization) {
  start({.answer = [answer](const auto& /*host*/, const auto& path) { return answer(path); },
         .root = root,
         .authorization = authorization});
}

ApiServer::ApiServer(const std::string& root, Serve serve) { start({.root = root, .serve = std::move(serve)}); }

void ApiServer::start(lab::HttpsService::Settings settings) {
  settings.dir = scratch_ / ".";
  settings.address = "127.0.0.1";
  settings.user = kUser;
  settings.password = kPassword;
  const Ran made = run({"sh", "-c", lab::certificate_script(settings.dir, {settings.address})});
  if (made.status != 0) throw std::runtime_error(made.err);
  service_ = std::make_unique<lab::HttpsService>(std::move(settings));
}

}  // namespace starctl
