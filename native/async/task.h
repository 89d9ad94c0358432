// Coroutines that run on one thread. Nothing here touches the system, so a simulation can run them
// under a clock of its own.
//
// Take parameters by value unless the caller awaits the task at once. GCC 12 destroys a braced
// temporary within a co_await expression twice, so give such values a name first.
#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

#include "base/result.h"

namespace stripeline {

// Starts when it is awaited. Destroying it abandons its work wherever that is suspended.
template <typename T>
class [[nodiscard]] Task {
 public:
  struct promise_type {
    struct Handover {
      bool await_ready() const noexcept { return false; }
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> done) noexcept {
        return done.promise().awaiter;
      }
      void await_resume() const noexcept {}
    };

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() const noexcept { return {}; }
    Handover final_suspend() const noexcept { return {}; }
    void return_value(T result) { value.emplace(std::move(result)); }
    void unhandled_exception() const noexcept { std::terminate(); }

    std::optional<T> value;
    std::coroutine_handle<> awaiter = std::noop_coroutine();
  };

  Task() = default;
  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  // Runs it up to its first wait, with nobody awaiting it.
  void Start() const { handle_.resume(); }

  bool await_ready() const noexcept { return false; }
  // A task that never waits returns here, so a loop of them does not deepen the stack.
  bool await_suspend(std::coroutine_handle<> awaiter) const {
    handle_.resume();
    if (handle_.done()) return false;
    handle_.promise().awaiter = awaiter;
    return true;
  }
  T await_resume() const { return *std::move(handle_.promise().value); }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace stripeline

// SL_TRY and SL_ASSIGN, for coroutines.
#define SL_CO_TRY(expression)                   \
  do {                                          \
    const auto& tried_ = (expression);          \
    if (!tried_.ok()) co_return tried_.error(); \
  } while (false)

#define SL_CO_ASSIGN(target, expression) \
  SL_CO_ASSIGN_VIA(SL_JOIN(result_, __LINE__), target, expression)
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define SL_CO_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                        \
  if (!result.ok()) co_return result.error();        \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
