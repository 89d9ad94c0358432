#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "async/sync.h"
#include "base/thread_group.h"
#include "base/wait.h"

namespace stripeline::volume {

// The thread that runs an executor's tasks, and more threads for what would block it. Only Post and
// Stop are for other threads.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop() { Stop(); }

  Status Start();
  // Waits for the jobs that are running, and destroys all tasks. If a job hangs it returns false,
  // and nothing that tasks use may then be destroyed.
  bool Stop();

  Executor& executor() { return executor_; }
  void Post(std::function<void()> work);
  // `ready` is called whenever `fd` may have become readable or writable.
  void Watch(int fd, std::function<void()> ready);
  void Unwatch(int fd);

  Task<Status> RunBlocking(std::function<Status()> job);

 private:
  void Serve();

  Executor executor_;
  Fd epoll_;
  std::shared_ptr<Waker> waker_;
  std::map<int, std::function<void()>> watched_;
  ThreadGroup workers_{64};
  std::atomic<int> jobs_ = 0;

  std::mutex mutex_;
  std::vector<std::function<void()>> posted_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace stripeline::volume
