#include "devices/transport/event_loop.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <system_error>

namespace starctl {

EventLoop::Watch::Watch(EventLoop& loop, int fd, std::uint32_t events, Task on_ready)
    : loop_(loop), fd_(fd), events_(events), id_(loop.next_id_++) {
  loop_.watches_[id_] = std::make_shared<Task>(std::move(on_ready));
  epoll_event event{events, {.u64 = id_}};
  epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_ADD, fd_, &event);
}

EventLoop::Watch::~Watch() {
  epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_DEL, fd_, nullptr);
  loop_.watches_.erase(id_);
}

void EventLoop::Watch::want(std::uint32_t events) {
  if (std::exchange(events_, events) == events) return;
  epoll_event event{events, {.u64 = id_}};
  epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_MOD, fd_, &event);
}

void EventLoop::Timer::after(Millis delay, Task task) {
  cancel();
  key_ = {Clock::now() + delay, loop_.next_id_++};
  loop_.timers_[key_] = std::move(task);
}

EventLoop::EventLoop() : epoll_(epoll_create1(EPOLL_CLOEXEC)), wakeup_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!epoll_ || !wakeup_) throw std::system_error(errno, std::generic_category(), "epoll");
}

void EventLoop::run() {
  const Watch wakeups(*this, wakeup_.get(), EPOLLIN, [this] {
    std::unique_lock lock(posted_mutex_);
    eventfd_t count = 0;
    eventfd_read(wakeup_.get(), &count);
    const auto tasks = std::exchange(posted_, {});
    lock.unlock();
    for (const Task& task : tasks) task();
  });
  std::array<epoll_event, 128> events{};
  while (!stopped_) {
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), run_due_timers());
    for (int i = 0; i < count; ++i) {
      const std::uint64_t key = events.at(i).data.u64;  // the struct is packed, so no reference may bind to it
      const auto watch = watches_.find(key);
      if (watch != watches_.end()) (*std::shared_ptr(watch->second))();
    }
  }
}

void EventLoop::post(Task task) {
  const std::lock_guard lock(posted_mutex_);
  if (posted_.empty()) eventfd_write(wakeup_.get(), 1);
  posted_.push_back(std::move(task));
}

void EventLoop::stop() {
  post([this] { stopped_ = true; });
}

int EventLoop::run_due_timers() {
  // The time is read once, so that a timer which sets itself again cannot starve the descriptors.
  const auto now = Clock::now();
  while (!timers_.empty() && timers_.begin()->first.first <= now) timers_.extract(timers_.begin()).mapped()();
  if (timers_.empty()) return -1;
  const auto wait = std::chrono::ceil<Millis>(timers_.begin()->first.first - Clock::now());
  return static_cast<int>(std::clamp<Millis::rep>(wait.count(), 0, 60'000));
}

void set_nonblocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

}  // namespace starctl
