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

struct HttpsAnswer {
  int status = 404;
  std::string body{};
  bool stalls = false;  // it starts, and never ends
};

// A stand-in for BMCs, switches and NetBox: a real HTTPS server with basic authentication. It answers from its own
// threads.
class HttpsService {
 public:
  struct Settings {
    std::string dir;      // where `certificate_script` ran
    std::string address;  // to listen on, at any free port unless one is given
    int port = 0;
    std::string user;
    std::string password;
    // `path` follows the root, and holds the query. Of a POST or PATCH it is the body.
    std::function<HttpsAnswer(const std::string& host, const std::string& path)> answer;
    std::string root = "/redfish/v1/";
    std::string authorization{};  // in place of the user and password
    // In place of `answer`, for a server that needs the whole request.
    std::function<HttpsAnswer(const std::string& method, const std::string& path, const std::string& body)> serve{};
  };

  explicit HttpsService(Settings settings);
  HttpsService(const HttpsService&) = delete;
  HttpsService& operator=(const HttpsService&) = delete;
  ~HttpsService();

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
std::string certificate_script(const std::string& dir, const std::vector<std::string>& addresses);
std::string certificate_in(const std::string& dir);

}  // namespace starctl::lab
