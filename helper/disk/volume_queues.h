#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/clock.h"
#include "base/result.h"

namespace stripeline {

// Runs everything that can block on a disk, on a few threads for each volume. Nothing else in the
// helper touches a disk that holds blocks, so a hung volume stalls only its own tasks.
// Safe on any thread.
class VolumeQueues {
 public:
  static constexpr size_t kMaxVolumes = 256;
  static constexpr size_t kMaxQueuedJobs = 4096;

  struct Job {
    int priority = 0;  // Lower goes first; equals go in turn.
    Millis patience;   // Once it has run this long, its volume counts as hung until it returns.
    std::function<void()> work;
    uint64_t read_bytes = 0;  // If it is a read. Those are timed, and obey the volume's Backoff.
  };

  explicit VolumeQueues(size_t threads_per_volume) : threads_per_volume_(threads_per_volume) {}
  // Finishes the queued jobs, but leaves a hung volume's threads behind.
  ~VolumeQueues();

  // kTimedOut while the volume is hung, and kBusy if its queue is full.
  Status Submit(const std::string& volume, Job job);

  // Drops `object` on one of the volume's threads, since closing and removing files can block too.
  // This is never refused: what it queues is bounded by what was opened before the volume hung.
  void Dispose(const std::string& volume, std::shared_ptr<void> object, Millis patience);

  // kTimedOut while the volume is hung.
  Status CheckHealth(const std::string& volume);

  // Whether background work is giving way on this volume, or on any.
  bool IsSlow(const std::string& volume) const;
  bool AnySlow() const;

  // Runs `work` as a job and waits for it, or until the volume hangs. It may outlive the call.
  template <typename Outcome>
  Outcome Run(const std::string& volume, Millis patience, std::function<Outcome()> work) {
    auto task = std::make_shared<std::packaged_task<Outcome()>>(std::move(work));
    std::future<Outcome> outcome = task->get_future();
    SL_TRY(Submit(volume, {kUrgent, patience, [task = std::move(task)] { (*task)(); }}));
    while (outcome.wait_for(kHealthInterval) != std::future_status::ready) {
      if (Status health = CheckHealth(volume); !health.ok()) {
        Dispose(volume, std::make_shared<std::future<Outcome>>(std::move(outcome)), patience);
        return health.error();
      }
    }
    return outcome.get();
  }

 private:
  class Volume;
  // Opening and closing are brief, and a whole plan waits for them.
  static constexpr int kUrgent = -1000;
  static constexpr Millis kHealthInterval{100};

  Result<std::shared_ptr<Volume>> Find(const std::string& volume);

  const size_t threads_per_volume_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Volume>> volumes_;
};

}  // namespace stripeline
