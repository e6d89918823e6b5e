#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "core/os/fd.h"
#include "core/units.h"

namespace starctl {

// An epoll loop that one thread runs. Other threads may call only `post` and `stop`. A callback may destroy its own
// Watch or Timer.
class EventLoop {
 public:
  using Task = std::function<void()>;

  class Watch {
   public:
    Watch(EventLoop& loop, int fd, std::uint32_t events, Task on_ready);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();
    void want(std::uint32_t events);

   private:
    EventLoop& loop_;
    int fd_;
    std::uint32_t events_;
    std::uint64_t id_;
  };

  class Timer {
   public:
    explicit Timer(EventLoop& loop) : loop_(loop) {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { cancel(); }
    void after(Millis delay, Task task);  // replaces what was set before
    void cancel() { loop_.timers_.erase(key_); }

   private:
    EventLoop& loop_;
    std::pair<Clock::time_point, std::uint64_t> key_{};
  };

  EventLoop();
  void run();
  void post(Task task);
  void stop();

 private:
  int run_due_timers();  // returns the milliseconds until the next, or -1

  Fd epoll_;
  Fd wakeup_;
  bool stopped_ = false;
  std::uint64_t next_id_ = 1;
  std::unordered_map<std::uint64_t, std::shared_ptr<Task>> watches_;
  std::map<std::pair<Clock::time_point, std::uint64_t>, Task> timers_;
  std::mutex posted_mutex_;
  std::vector<Task> posted_;
};

void set_nonblocking(int fd);

}  // namespace starctl
