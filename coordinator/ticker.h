#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "base/clock.h"

namespace stripeline::coordinator {

// A thread that calls `tick` at once and after each pause, until this object is destroyed. It then
// calls `finish`, if there is one.
class Ticker {
 public:
  Ticker(Millis pause, std::function<void()> tick, std::function<void()> finish = nullptr)
      : thread_([pause, tick = std::move(tick),
                 finish = std::move(finish)](const std::stop_token& stop) {
          std::mutex mutex;
          std::condition_variable_any stopped;
          std::unique_lock lock(mutex);
          do {
            tick();
          } while (!stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); }));
          if (finish) finish();
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace stripeline::coordinator
