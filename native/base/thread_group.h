#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "base/result.h"

namespace stripeline {

// std::thread's constructor, with kBusy in place of its exception.
Result<std::thread> StartThread(std::function<void()> work);

// A bounded number of short-lived threads. Safe on any thread but its own.
class ThreadGroup {
 public:
  explicit ThreadGroup(size_t max_threads) : max_threads_(max_threads) {}
  ~ThreadGroup() { Join(); }

  // kBusy at the limit; `work` is then dropped.
  Status Start(std::function<void()> work);
  // Waits for all of them. The caller has told them to end.
  void Join();

 private:
  struct Member {
    std::thread thread;
    std::atomic<bool> ended = false;
  };

  const size_t max_threads_;
  std::mutex mutex_;
  std::list<Member> members_;
};

}  // namespace stripeline
