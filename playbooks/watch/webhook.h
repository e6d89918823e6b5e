#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "devices/transport/https_client.h"

namespace starctl {

// Posts JSON in order. It has its own thread, so that a slow receiver delays nothing else.
class Webhook {
 public:
  // `on_failure` is called on that thread. Its error never contains the URL's path, which is often a secret.
  static Result<std::unique_ptr<Webhook>> to(const std::string& url, std::function<void(const Error&)> on_failure);

  Webhook(std::string origin, std::string path, std::function<void(const Error&)> on_failure)
      : origin_(std::move(origin)), path_(std::move(path)), on_failure_(std::move(on_failure)) {}
  ~Webhook();  // waits a few seconds for queued posts

  void post(std::string json);

 private:
  void deliver_all();

  std::string origin_;
  std::string path_;
  std::function<void(const Error&)> on_failure_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> queue_;
  std::atomic<bool> stop_{false};
  std::jthread sender_{[this] { deliver_all(); }};  // last, so that it ends before the other members are destroyed
};

}  // namespace starctl
