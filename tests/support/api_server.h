#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tests/lab/https/https_service.h"
#include "tests/support/scratch.h"

namespace starctl {

// A stand-in for a switch's or NetBox's API, on this machine's loopback.
class ApiServer {
 public:
  using Answer = std::function<lab::HttpsAnswer(const std::string& path_or_body)>;
  using Serve = decltype(lab::HttpsService::Settings::serve);
  static constexpr const char* kUser = "admin";
  static constexpr const char* kPassword = "api secret";

  ApiServer(const std::string& root, const Answer& answer, const std::string& authorization = "");
  ApiServer(const std::string& root, Serve serve);

  int port() const { return service_->port(); }
  std::string certificate() const { return lab::certificate_in(scratch_ / "."); }
  int refused_logins() const { return service_->refused_logins(); }

 private:
  void start(lab::HttpsService::Settings settings);

  Scratch scratch_;
  std::unique_ptr<lab::HttpsService> service_;
};

}  // namespace starctl
