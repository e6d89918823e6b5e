#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "tests/support/scratch.h"

namespace httplib {
class SSLServer;
}

namespace starctl {

// A stand-in for a BMC: a real HTTPS server on loopback, with a certificate of its own, whose log has three pages.
class RedfishServer {
 public:
  static constexpr const char* kUser = "monitor";
  static constexpr const char* kPassword = "s3cret:pass word";

  struct Behaviour {
    std::map<std::string, std::string> resources{};  // in place of the usual ones, by path and query
    std::string stalls_at{};
    int busy_replies = 0;
  };

  explicit RedfishServer(Behaviour behaviour);
  RedfishServer(const RedfishServer&) = delete;
  RedfishServer& operator=(const RedfishServer&) = delete;
  ~RedfishServer();

  std::string address() const;
  std::string certificate() const { return scratch_ / "certificate.pem"; }
  int refused_logins() const { return refused_logins_; }
  int requests() const { return requests_; }

 private:
  Scratch scratch_;
  Behaviour behaviour_;
  std::unique_ptr<httplib::SSLServer> server_;
  std::thread listener_;
  int port_ = 0;
  std::atomic<int> refused_logins_{0};
  std::atomic<int> requests_{0};
  std::atomic<bool> ending_{false};
};

}  // namespace starctl
