#include "playbooks/watch/webhook.h"

#include "core/text.h"

namespace starctl {
namespace {

constexpr std::size_t kMostQueuedPosts = 1000;
constexpr int kTriesOfAPost = 3;
constexpr Millis kLongestPost{5000};
constexpr Millis kBetweenTries{1000};

}  // namespace

Result<std::unique_ptr<Webhook>> Webhook::to(const std::string& url, std::function<void(const Error&)> on_failure) {
  if (!is_url(url)) return Error{"it must start with http:// or https://"};
  const auto path = std::min(url.find_first_of("/?", url.find("//") + 2), url.size());
  if (contains(url.substr(0, path), "@")) return Error{"it may not hold a login"};
  return std::make_unique<Webhook>(url.substr(0, path), url.substr(path), std::move(on_failure));
}

Webhook::Webhook(std::string origin, std::string path, std::function<void(const Error&)> on_failure)
    : origin_(std::move(origin)), path_(std::move(path)), on_failure_(std::move(on_failure)) {}

Webhook::~Webhook() {
  {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kLongestPost, [&] { return queue_.empty(); });
    stop_ = true;
  }
  changed_.notify_all();
  sender_.join();
}

void Webhook::post(std::string json) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() >= kMostQueuedPosts) return on_failure_({"the webhook is too far behind, and misses an event"});
  queue_.push_back(std::move(json));
  changed_.notify_all();
}

void Webhook::deliver_all() {
  HttpsClient client({.origin = origin_, .timeout = kLongestPost, .key = ""}, stop_);
  std::unique_lock lock(mutex_);
  for (int tries = 1;; ++tries) {
    changed_.wait(lock, [&] { return stop_ || !queue_.empty(); });
    if (stop_) return;
    const std::string json = queue_.front();
    lock.unlock();
    const auto reply = client.post(path_, json);
    lock.lock();
    const bool is_delivered = reply && reply->status / 100 == 2;
    if (!is_delivered && tries < kTriesOfAPost) {
      changed_.wait_for(lock, kBetweenTries, [&] { return stop_.load(); });
      continue;
    }
    if (!is_delivered)
      on_failure_(
          {"the webhook misses an event: " + (reply ? fmt::format("HTTP {}", reply->status) : reply.error().message)});
    tries = 0;
    queue_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace starctl
