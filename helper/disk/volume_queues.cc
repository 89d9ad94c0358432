#include "helper/disk/volume_queues.h"

#include <condition_variable>
#include <set>
#include <thread>

#include "base/thread_group.h"

namespace stripeline {

// Its threads share ownership of it, so that a hung one can be left behind.
class VolumeQueues::Volume {
 public:
  explicit Volume(std::string name) : name_(std::move(name)) {}

  static Result<std::shared_ptr<Volume>> Start(const std::string& name, size_t thread_count) {
    auto volume = std::make_shared<Volume>(name);
    while (volume->threads_.size() < thread_count) {
      auto thread = StartThread([volume] { volume->Serve(); });
      if (!thread.ok()) {
        volume->Stop();
        return thread.error();
      }
      volume->threads_.push_back(*std::move(thread));
    }
    return volume;
  }

  Status CheckHealth() {
    const std::lock_guard lock(mutex_);
    if (!Hung()) return {};
    return MakeError(ErrorCode::kTimedOut, "the volume {} does not answer; check its disk", name_);
  }

  Status CheckRoom() {
    const std::lock_guard lock(mutex_);
    if (queue_.size() < kMaxQueuedJobs) return {};
    return MakeError(ErrorCode::kBusy, "the volume {} has {} jobs waiting", name_, queue_.size());
  }

  void Push(Job job) {
    const std::lock_guard lock(mutex_);
    queue_.emplace(job.priority, std::move(job));
    changed_.notify_one();
  }

  void Stop() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
    const auto drained = [this] { return queue_.empty() && deadlines_.empty(); };
    while (!drained() && !Hung()) changed_.wait_for(lock, kHealthInterval);
    const bool joinable = drained();
    lock.unlock();
    for (std::thread& thread : threads_) joinable ? thread.join() : thread.detach();
  }

 private:
  bool Hung() const { return !deadlines_.empty() && *deadlines_.begin() < Clock::now(); }

  void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
      if (queue_.empty()) return;
      Job job = std::move(queue_.extract(queue_.begin()).mapped());
      const auto deadline = deadlines_.insert(Clock::now() + job.patience);
      lock.unlock();
      job.work();
      job.work = nullptr;  // Destroying what it captured may block as well.
      lock.lock();
      deadlines_.erase(deadline);
      if (stopping_) changed_.notify_all();
    }
  }

  const std::string name_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<int, Job> queue_;
  std::multiset<TimePoint> deadlines_;  // Of the jobs that are running.
  bool stopping_ = false;
};

VolumeQueues::~VolumeQueues() {
  for (auto& [name, volume] : volumes_) volume->Stop();
}

Status VolumeQueues::Submit(const std::string& volume, Job job) {
  SL_ASSIGN(const auto queue, Find(volume));
  SL_TRY(queue->CheckHealth());
  SL_TRY(queue->CheckRoom());
  queue->Push(std::move(job));
  return {};
}

void VolumeQueues::Dispose(const std::string& volume, std::shared_ptr<void> object,
                           Millis patience) {
  const auto queue = Find(volume);
  if (queue.ok()) (*queue)->Push({kUrgent, patience, [object = std::move(object)] {}});
}

Status VolumeQueues::CheckHealth(const std::string& volume) {
  SL_ASSIGN(const auto queue, Find(volume));
  return queue->CheckHealth();
}

Result<std::shared_ptr<VolumeQueues::Volume>> VolumeQueues::Find(const std::string& volume) {
  const std::lock_guard lock(mutex_);
  if (const auto found = volumes_.find(volume); found != volumes_.end()) return found->second;
  if (volumes_.size() >= kMaxVolumes) {
    return MakeError(ErrorCode::kBusy, "the helper has seen its limit of {} volumes; restart it",
                     kMaxVolumes);
  }
  SL_ASSIGN(auto started, Volume::Start(volume, threads_per_volume_));
  return volumes_[volume] = std::move(started);
}

}  // namespace stripeline
