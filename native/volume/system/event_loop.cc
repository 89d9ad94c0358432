#include "volume/system/event_loop.h"

#include <sys/epoll.h>

#include <array>

namespace stripeline::volume {
namespace {

constexpr Millis kStopPatience{3000};

// Unlike the steady clock it runs on while the machine is suspended, as others' leases do.
TimePoint BootTime() {
  timespec time{};
  ::clock_gettime(CLOCK_BOOTTIME, &time);
  return TimePoint(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

}  // namespace

EventLoop::EventLoop() : executor_(BootTime), epoll_(::epoll_create1(EPOLL_CLOEXEC)) {}

Status EventLoop::Start() {
  if (!epoll_.valid()) return MakeError(ErrorCode::kBusy, "cannot make an epoll set");
  SL_ASSIGN(waker_, Waker::Make());
  // Each wake-up is an edge of its own, so its counter need never be read.
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.fd = -1}};
  ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, waker_->fd(), &event);
  SL_ASSIGN(thread_, StartThread([this] { Serve(); }));
  return {};
}

bool EventLoop::Stop() {
  stopping_ = true;
  if (thread_.joinable()) {
    waker_->Wake();
    thread_.join();
  }
  for (const TimePoint deadline = Clock::now() + kStopPatience; jobs_ > 0;) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(Millis(1));
  }
  workers_.Join();
  executor_.Stop();
  return true;
}

void EventLoop::Post(std::function<void()> work) {
  {
    const std::lock_guard lock(mutex_);
    posted_.push_back(std::move(work));
  }
  waker_->Wake();
}

void EventLoop::Watch(int fd, std::function<void()> ready) {
  watched_[fd] = std::move(ready);
  epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLET, .data = {.fd = fd}};
  ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event);
}

void EventLoop::Unwatch(int fd) {
  ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
  watched_.erase(fd);
}

void EventLoop::Serve() {
  std::array<epoll_event, 64> events{};
  while (!stopping_) {
    std::vector<std::function<void()>> posted;
    {
      const std::lock_guard lock(mutex_);
      posted.swap(posted_);
    }
    for (const std::function<void()>& work : posted) work();
    const TimePoint next = executor_.Run();
    const TimePoint now = executor_.Now();
    const Millis wait =
        std::chrono::ceil<Millis>(std::clamp(next, now, now + Millis(60'000)) - now);
    const int count =
        ::epoll_wait(epoll_.get(), events.data(), events.size(), static_cast<int>(wait.count()));
    for (int i = 0; i < count; ++i) {
      const auto found = watched_.find(events[i].data.fd);
      if (found == watched_.end()) continue;
      const std::function<void()> ready = found->second;  // It may unwatch itself.
      ready();
    }
  }
}

Task<Status> EventLoop::RunBlocking(std::function<Status()> job) {
  const Future<Status> done(executor_);
  ++jobs_;
  const auto work = [this, &job, &done] {
    Post([&done, outcome = job()] { done.Set(outcome); });
    --jobs_;
  };
  if (!workers_.Start(work).ok()) work();
  co_return co_await done.Take();
}

}  // namespace stripeline::volume
