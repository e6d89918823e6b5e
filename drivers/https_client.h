#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "core/result.h"
#include "core/units.h"
#include "inventory/inventory.h"

namespace starctl {

struct HttpsOptions {
  std::string origin;  // https://HOST[:PORT]
  std::string user{};
  std::string password{};
  TlsCheck tls = TlsCheck::verify;
  std::string ca_file{};
  std::string proxy{};
  Millis timeout{};  // of one request
};

struct HttpsReply {
  long status = 0;
  std::string body{};
  std::optional<Millis> retry_after{};
  std::string location{};
};

// One connection to one server. It follows no redirect, so the password goes nowhere else.
class HttpsClient {
 public:
  HttpsClient(HttpsOptions options, const std::atomic<bool>& stop);

  Result<HttpsReply> get(const std::string& path);

 private:
  HttpsOptions options_;
  std::shared_ptr<void> handle_;
  std::shared_ptr<void> headers_;
};

}  // namespace starctl
