#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <vector>

#include "async/task.h"
#include "base/clock.h"

namespace stripeline {

class Signal;

// Owns tasks, and resumes those whose wait is over. Its owner calls Run whenever there is news.
class Executor {
 public:
  explicit Executor(std::function<TimePoint()> clock) : clock_(std::move(clock)) {}
  Executor(const Executor&) = delete;
  ~Executor() { Stop(); }

  TimePoint Now() const { return clock_(); }

  // Runs `task` up to its first wait, and keeps it until it ends.
  void Spawn(Task<Status> task);
  // Until every task waits. Returns when to call it again at the latest.
  TimePoint Run();
  // Destroys all tasks, the newest first, as if the process had died. Run may not follow.
  void Stop();

  // Ends at the deadline, or when its signal is raised.
  class [[nodiscard]] Wait {
   public:
    Wait(Executor& executor, Signal* signal, TimePoint deadline)
        : executor_(executor), signal_(signal), deadline_(deadline) {}
    Wait(const Wait&) = delete;
    ~Wait() { Detach(); }

    bool await_ready() const noexcept { return false; }
    void await_suspend(std::coroutine_handle<> waiter);
    void await_resume() const noexcept {}

   private:
    friend class Executor;
    friend class Signal;
    void End();
    void Detach();

    Executor& executor_;
    Signal* signal_;
    const TimePoint deadline_;
    std::coroutine_handle<> waiter_;
    std::optional<std::list<Wait*>::iterator> in_signal_;
    std::optional<std::multimap<TimePoint, Wait*>::iterator> in_timers_;
  };

  Wait Sleep(Clock::duration duration) { return {*this, nullptr, Now() + duration}; }

 private:
  using Tasks = std::list<Task<Status>>;
  Task<Status> Keep(Task<Status> task, Tasks::iterator place);

  const std::function<TimePoint()> clock_;
  Tasks tasks_;
  std::vector<Tasks::iterator> ended_;
  std::deque<std::coroutine_handle<>> ready_;
  std::multimap<TimePoint, Wait*> timers_;
};

// A condition variable. Waiters go on only once the task that raised it waits in its turn.
class Signal {
 public:
  explicit Signal(Executor& executor) : executor_(executor) {}
  Signal(const Signal&) = delete;
  ~Signal();

  Executor::Wait Wait(TimePoint deadline = TimePoint::max()) { return {executor_, this, deadline}; }
  void Raise();

 private:
  friend class Executor::Wait;
  Executor& executor_;
  std::list<Executor::Wait*> waits_;
};

}  // namespace stripeline
