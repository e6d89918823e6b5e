#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace httplib {
class SSLServer;
}

namespace starctl::lab {

struct RedfishReply {
  int status = 404;
  std::string body{};
  bool stalls = false;  // it starts, and never ends
};

// A stand-in for BMCs: a real HTTPS server with basic authentication. It answers from its own threads.
class RedfishService {
 public:
  struct Settings {
    std::string folder;   // where `certificate_script` ran
    std::string address;  // to listen on, at any free port unless one is given
    int port = 0;
    std::string user;
    std::string password;
    // `path` follows /redfish/v1/, and holds the query.
    std::function<RedfishReply(const std::string& host, const std::string& path)> answer;
  };

  explicit RedfishService(Settings settings);
  RedfishService(const RedfishService&) = delete;
  RedfishService& operator=(const RedfishService&) = delete;
  ~RedfishService();

  int port() const { return settings_.port; }
  int refused_logins() const { return refused_logins_; }

 private:
  Settings settings_;
  std::unique_ptr<httplib::SSLServer> server_;
  std::thread listener_;
  std::atomic<int> refused_logins_{0};
  std::atomic<bool> ending_{false};
};

// A shell command that makes a key, and a certificate for these addresses, in the folder.
std::string certificate_script(const std::string& folder, const std::vector<std::string>& addresses);
std::string certificate_in(const std::string& folder);

}  // namespace starctl::lab
