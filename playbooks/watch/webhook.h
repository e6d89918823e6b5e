#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "devices/transport/https_client.h"

namespace starctl {

// Posts JSON in order from a thread of its own, so that a slow receiver holds nothing up.
class Webhook {
 public:
  // `on_failure` is called on that thread. It never shows the URL's path, which is often the secret.
  static Result<std::unique_ptr<Webhook>> to(const std::string& url, std::function<void(const Error&)> on_failure);

  Webhook(std::string origin, std::string path, std::function<void(const Error&)> on_failure);
  Webhook(const Webhook&) = delete;
  Webhook& operator=(const Webhook&) = delete;
  ~Webhook();  // gives what is queued a moment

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
  std::thread sender_{[this] { deliver_all(); }};
};

}  // namespace starctl
