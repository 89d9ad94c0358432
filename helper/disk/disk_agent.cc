#include "helper/disk/disk_agent.h"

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

DiskAgent::~DiskAgent() { queues_.Dispose(volume_, std::move(shared_), close_patience_); }

Status DiskAgent::Start(Millis patience, std::function<Status()> job) {
  shared_->working = true;
  auto work = [shared = shared_, job = std::move(job)] {
    const TimePoint start = Clock::now();
    shared->outcome = job();
    shared->nanos += std::chrono::nanoseconds(Clock::now() - start).count();
    shared->working = false;
    shared->waker->Wake();
  };
  Status submitted = queues_.Submit(volume_, {priority_, patience, std::move(work)});
  if (!submitted.ok()) {
    shared_->outcome = submitted;
    shared_->working = false;
  }
  return submitted;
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
