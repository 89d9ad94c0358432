#include "helper/disk/disk_agent.h"

#include <algorithm>

#include "helper/disk/backoff.h"
#include "plan/priority.h"

namespace stripeline {

DiskAgent::DiskAgent(const DiskAccess& access, std::string volume, std::shared_ptr<void> subject)
    : queues_(access.queues),
      volume_(std::move(volume)),
      priority_(access.priority),
      close_patience_(access.patience.write),
      shared_(std::make_shared<Shared>()) {
  shared_->open_token = access.open_token;
  shared_->subject = std::move(subject);
  shared_->waker = access.waker;
}

DiskAgent::~DiskAgent() {
  if (shared_) queues_.Dispose(volume_, std::move(shared_), close_patience_);
}

Status DiskAgent::Start(Millis patience, std::function<Status()> job, uint64_t read_bytes) {
  shared_->working = true;
  auto work = [shared = shared_, job = std::move(job)] {
    const TimePoint start = Clock::now();
    shared->outcome = job();
    shared->nanos += std::chrono::nanoseconds(Clock::now() - start).count();
    shared->working = false;
    shared->waker->Wake();
  };
  Status submitted = queues_.Submit(volume_, {priority_, patience, std::move(work), read_bytes});
  if (!submitted.ok()) {
    shared_->outcome = submitted;
    shared_->working = false;
  }
  return submitted;
}

size_t DiskAgent::PieceSize(size_t wanted_bytes) const {
  const bool gives_way = IsBackground(priority_) && queues_.IsSlow(volume_);
  return gives_way ? std::min(wanted_bytes, Backoff::kPieceBytes) : wanted_bytes;
}

Result<bool> DiskAgent::Idle() const {
  if (shared_->working) {
    SL_TRY(queues_.CheckHealth(volume_));
    return false;
  }
  SL_TRY(shared_->outcome);
  return true;
}

}  // namespace stripeline
