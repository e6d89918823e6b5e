#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/os/fd.h"
#include "core/result.h"
#include "core/units.h"
#include "inventory/inventory.h"

namespace starctl {

bool is_url(std::string_view text);

struct HttpsOptions {
  std::string origin;  // https://HOST[:PORT]
  std::string user{};
  std::string password{};
  TlsCheck tls = TlsCheck::verify;
  std::string ca_file{};
  std::string proxy{};
  Millis timeout{};                       // of one request
  std::string_view key = "bmc";           // the prefix of the inventory's certificate keys; empty if flags give them
  std::string authorization{};            // a header's value, in place of the user and password
  std::function<Result<Fd>()> connect{};  // in place of curl's own connecting
  std::string ca_pem{};                   // in place of `ca_file`
  std::string certificate_pem{};
  std::string key_pem{};
  std::string content_type = "application/json";
  bool is_path_secret = false;      // so the log must not show it
  bool is_outside_cluster = false;  // so https_proxy, http_proxy and no_proxy apply
};

struct HttpsReply {
  long status = 0;
  std::string body{};
  std::optional<Millis> retry_after{};
  std::string location{};
};

inline const std::atomic<bool> kNeverStopped{false};

// One connection to one server. It follows no redirect, so the password goes nowhere else.
class HttpsClient {
 public:
  explicit HttpsClient(HttpsOptions options, const std::atomic<bool>& stop = kNeverStopped);

  HttpsClient(const HttpsClient&) = delete;
  HttpsClient& operator=(const HttpsClient&) = delete;

  Result<HttpsReply> request(const char* method, const std::string& path, const std::string* json);
  Result<HttpsReply> get(const std::string& path) { return request("GET", path, nullptr); }
  Result<HttpsReply> post(const std::string& path, const std::string& json) { return request("POST", path, &json); }
  Result<HttpsReply> patch(const std::string& path, const std::string& json) { return request("PATCH", path, &json); }

 private:
  void use_own_sockets();

  HttpsOptions options_;
  std::optional<Error> connect_failure_;
  std::shared_ptr<void> handle_;
  std::shared_ptr<void> headers_;
};

}  // namespace starctl
