#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "core/result.h"

namespace httplib {
class Server;
}

namespace starctl {

// Serves /metrics on its own threads.
class MetricsServer {
 public:
  // `where` is PORT, which means loopback, or ADDRESS:PORT.
  static Result<std::unique_ptr<MetricsServer>> start(const std::string& where, std::function<std::string()> render);

  MetricsServer();
  ~MetricsServer();

 private:
  std::unique_ptr<httplib::Server> server_;
  std::jthread listener_;
};

}  // namespace starctl
