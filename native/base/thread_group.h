#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "base/result.h"

namespace stripeline {

// std::thread's constructor, with kBusy in place of its exception.
Result<std::thread> StartThread(std::function<void()> work);

// A bounded number of threads. One whose work is done waits a moment for more, since starting it
// would be much of a short read's cost. Safe on any thread but its own.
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
    enum class State { kWorking, kIdle, kEnded };

    std::thread thread;
    std::function<void()> work;
    State state = State::kWorking;
    bool dismissed = false;
    std::condition_variable called;
  };

  void Serve(Member& member);

  const size_t max_threads_;
  std::mutex mutex_;
  std::list<Member> members_;
};

}  // namespace stripeline
