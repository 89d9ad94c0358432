#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "base/wait.h"
#include "helper/disk/volume_queues.h"

namespace stripeline {

// How long a disk may take before its volume counts as hung.
struct DiskPatience {
  Millis read;
  Millis write;  // Longer: an fsync on a busy disk waits for other writers' bytes too.

  static DiskPatience For(Millis stall_timeout) { return {stall_timeout, 4 * stall_timeout}; }
};

// What the agents of one plan share.
struct DiskAccess {
  VolumeQueues& queues;
  DiskPatience patience;
  int priority = 0;
  std::shared_ptr<Waker> waker;  // Woken as each job ends.
  // Each agent keeps a copy until its files are closed, which may be after the agent is gone.
  std::shared_ptr<void> open_token;
};

// Works on one open block from its volume's threads, a job at a time, for a thread that must not
// wait. `subject` owns the block and every buffer that jobs touch. It outlives a job that is
// abandoned, so a late read can never land in memory that has another use by then.
class DiskAgent {
 public:
  DiskAgent(const DiskAccess& access, std::string volume, std::shared_ptr<void> subject);
  DiskAgent(const DiskAgent&) = delete;
  DiskAgent& operator=(const DiskAgent&) = delete;
  ~DiskAgent();

  // Only while Idle(). A read states its size.
  Status Start(Millis patience, std::function<Status()> job, uint64_t read_bytes = 0);

  // How much of `wanted_bytes` to move in one job: less, for background work on a slow disk.
  size_t PieceSize(size_t wanted_bytes) const;

  // Whether the last job has ended. Fails if that job did, or if the volume has hung.
  Result<bool> Idle() const;

  bool working() const { return shared_->working; }

  // Drops a subject that has nothing left to close, which spares the volume's threads. Only while
  // not working(), and as the last call.
  void DropSubject() { shared_.reset(); }

  // The time spent in jobs so far.
  uint64_t nanos() const { return shared_->nanos; }

 private:
  struct Shared {
    std::shared_ptr<void> open_token;  // Declared first, to be dropped last.
    std::shared_ptr<void> subject;
    std::shared_ptr<Waker> waker;
    std::atomic<bool> working = false;
    std::atomic<uint64_t> nanos = 0;
    Status outcome;
  };

  VolumeQueues& queues_;
  const std::string volume_;
  const int priority_;
  const Millis close_patience_;
  std::shared_ptr<Shared> shared_;
};

}  // namespace stripeline
