// Ways for tasks to wait for each other.
#pragma once

#include <memory>

#include "async/executor.h"

namespace stripeline {

// A value that arrives later. Copies share it, and the first to be set stays.
template <typename T>
class Future {
 public:
  explicit Future(Executor& executor) : state_(std::make_shared<State>(executor)) {}

  // Runs `task` beside the caller, who awaits the result before anything that it refers to is gone.
  Future(Executor& executor, Task<T> task) : Future(executor) {
    executor.Spawn(Fulfil(*this, std::move(task)));
  }

  void Set(T value) const {
    if (state_->value) return;
    state_->value.emplace(std::move(value));
    state_->set.Raise();
  }
  // Returns whether it was set by the deadline.
  Task<bool> Await(TimePoint deadline = TimePoint::max()) const {
    if (!state_->value) co_await state_->set.Wait(deadline);
    co_return state_->value.has_value();
  }
  T& value() const { return *state_->value; }
  // For the only one who wants it.
  Task<T> Take() const {
    co_await Await();
    co_return std::move(value());
  }

 private:
  struct State {
    explicit State(Executor& executor) : set(executor) {}
    Signal set;
    std::optional<T> value;
  };

  static Task<Status> Fulfil(Future future, Task<T> task) {
    future.Set(co_await task);
    co_return Status();
  }

  std::shared_ptr<State> state_;
};

// Runs the tasks side by side, and gives their results in order once all have ended.
template <typename T>
Task<std::vector<T>> All(Executor& executor, std::vector<Task<T>> tasks) {
  std::vector<Future<T>> futures;
  futures.reserve(tasks.size());
  for (Task<T>& task : tasks) futures.emplace_back(executor, std::move(task));
  std::vector<T> results;
  results.reserve(futures.size());
  for (const Future<T>& future : futures) results.push_back(co_await future.Take());
  co_return results;
}

// All, for when only the first error matters.
template <typename T>
Task<Status> AllOk(Executor& executor, std::vector<Task<T>> tasks) {
  const std::vector<T> results = co_await All(executor, std::move(tasks));
  for (const T& result : results) {
    if (!result.ok()) co_return result.error();
  }
  co_return Status();
}

// Lets a number of tasks in at once, in the order in which they came.
class Semaphore {
  struct Release {
    void operator()(Semaphore* semaphore) const {
      ++semaphore->admitted_;
      semaphore->freed_.Raise();
    }
  };

 public:
  using Permit = std::unique_ptr<Semaphore, Release>;

  Semaphore(Executor& executor, uint64_t permits) : freed_(executor), admitted_(permits) {}

  Task<Permit> Acquire() {
    const uint64_t ticket = tickets_++;
    while (ticket >= admitted_) co_await freed_.Wait();
    co_return Permit(this);
  }

 private:
  Signal freed_;
  uint64_t admitted_;
  uint64_t tickets_ = 0;
};

}  // namespace stripeline
