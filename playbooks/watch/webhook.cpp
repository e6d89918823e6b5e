#include "playbooks/watch/webhook.h"

#include "core/text.h"

namespace starctl {
namespace {

constexpr std::size_t kMaxQueuedPosts = 1000;
constexpr int kPostAttempts = 3;
constexpr Millis kPostTimeout{5000};
constexpr Millis kPostRetryDelay{1000};

}  // namespace

Result<std::unique_ptr<Webhook>> Webhook::to(const std::string& url, std::function<void(const Error&)> on_failure) {
  if (!is_url(url)) return Error{"it must start with http:// or https://"};
  const auto path = std::min(url.find_first_of("/?", url.find("//") + 2), url.size());
  if (contains(url.substr(0, path), "@")) return Error{"it must not contain a user name or password"};
  return std::make_unique<Webhook>(url.substr(0, path), url.substr(path), std::move(on_failure));
}

Webhook::~Webhook() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kPostTimeout, [&] { return queue_.empty(); });
  stop_ = true;
  changed_.notify_all();
}

void Webhook::post(std::string json) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() >= kMaxQueuedPosts) return on_failure_({"the webhook's queue is full, so an event was dropped"});
  queue_.push_back(std::move(json));
  changed_.notify_all();
}

void Webhook::deliver_all() {
  HttpsClient client(
      {.origin = origin_, .timeout = kPostTimeout, .key = "", .is_path_secret = true, .is_outside_cluster = true},
      stop_);
  std::unique_lock lock(mutex_);
  for (int tries = 1;; ++tries) {
    changed_.wait(lock, [&] { return stop_ || !queue_.empty(); });
    if (stop_) return;
    const std::string json = queue_.front();
    lock.unlock();
    const auto reply = client.post(path_, json);
    lock.lock();
    const bool is_delivered = reply && reply->status / 100 == 2;
    if (!is_delivered && tries < kPostAttempts) {
      changed_.wait_for(lock, kPostRetryDelay, [&] { return stop_.load(); });
      continue;
    }
    if (!reply) on_failure_({"posting to the webhook failed: " + reply.error().message});
    if (reply && !is_delivered) on_failure_({fmt::format("posting to the webhook failed: HTTP {}", reply->status)});
    tries = 0;
    queue_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace starctl
