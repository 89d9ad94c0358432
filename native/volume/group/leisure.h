#pragma once

#include "volume/host.h"

namespace stripeline::volume {

// The time over which a step of a batch may be spread. Waiting for a turn uses it up, so batches
// that queue run at full speed.
class Leisure {
 public:
  Leisure() = default;
  Leisure(const Host& host, const Request& request)
      : end_(host.Now() + std::min(Millis(request.leisure_ms()), kMaxLeisure)) {}

  Millis Left(const Host& host) const {
    return std::chrono::floor<Millis>(std::max(end_, host.Now()) - host.Now());
  }
  auto operator<=>(const Leisure&) const = default;

 private:
  TimePoint end_;
};

}  // namespace stripeline::volume
