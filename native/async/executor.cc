#include "async/executor.h"

namespace stripeline {

void Executor::Spawn(Task<Status> task) {
  const auto place = tasks_.emplace(tasks_.end());
  *place = Keep(std::move(task), place);
  place->Start();
}

Task<Status> Executor::Keep(Task<Status> task, Tasks::iterator place) {
  Status outcome = co_await task;
  ended_.push_back(place);
  co_return outcome;
}

TimePoint Executor::Run() {
  const TimePoint now = Now();
  while (!timers_.empty() && timers_.begin()->first <= now) timers_.begin()->second->End();
  while (!ready_.empty() || !ended_.empty()) {
    for (; !ready_.empty(); ready_.pop_front()) ready_.front().resume();
    for (const Tasks::iterator place : std::exchange(ended_, {})) tasks_.erase(place);
  }
  return timers_.empty() ? TimePoint::max() : timers_.begin()->first;
}

void Executor::Stop() {
  while (!tasks_.empty()) tasks_.pop_back();
  ended_.clear();
  ready_.clear();
}

void Executor::Wait::await_suspend(std::coroutine_handle<> waiter) {
  waiter_ = waiter;
  if (signal_ != nullptr) in_signal_ = signal_->waits_.insert(signal_->waits_.end(), this);
  if (deadline_ != TimePoint::max()) in_timers_ = executor_.timers_.emplace(deadline_, this);
}

void Executor::Wait::End() {
  Detach();
  executor_.ready_.push_back(waiter_);
}

void Executor::Wait::Detach() {
  if (in_signal_) signal_->waits_.erase(*in_signal_);
  if (in_timers_) executor_.timers_.erase(*in_timers_);
  in_signal_.reset();
  in_timers_.reset();
}

Signal::~Signal() {
  while (!waits_.empty()) waits_.front()->Detach();
}

void Signal::Raise() {
  while (!waits_.empty()) waits_.front()->End();
}

}  // namespace stripeline
