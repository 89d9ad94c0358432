// What a recovery hears from the helper and from its link.
#pragma once

#include <functional>
#include <mutex>
#include <variant>
#include <vector>

#include "base/wait.h"
#include "wire/local.pb.h"

namespace stripeline::qfs {

// Any thread may post, and one may take.
class Inbox {
 public:
  // An attempt has begun, and writes the chunk to `stream`.
  struct Staged {
    uint64_t handle;
    Fd stream;
  };
  // Its bytes have passed the cross-check.
  struct Sealed {
    uint64_t handle;
    std::function<void(const Status&)> answer;
  };
  struct Released {
    uint64_t handle;
  };
  // The chunkserver has ended its copy.
  struct Copied {
    int64_t status;
  };
  struct LinkEnded {};
  using Event = std::variant<Staged, Sealed, Released, wire::RepairResult, Copied, LinkEnded>;

  explicit Inbox(std::shared_ptr<Waker> waker) : waker_(std::move(waker)) {}

  void Post(Event event) {
    const std::lock_guard lock(mutex_);
    events_.push_back(std::move(event));
    waker_->Wake();
  }

  // Waits for an event or for `waits`. The list may be empty.
  std::vector<Event> Take(WaitSet& waits) {
    waits.Wait(*waker_);
    const std::lock_guard lock(mutex_);
    return std::exchange(events_, {});
  }

 private:
  const std::shared_ptr<Waker> waker_;
  std::mutex mutex_;
  std::vector<Event> events_;
};

inline wire::RepairResult FailedRepair(const std::string& reason, const std::string& detail) {
  wire::RepairResult result;
  result.set_reason(reason);
  result.set_detail(detail);
  return result;
}

}  // namespace stripeline::qfs
