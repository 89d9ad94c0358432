#include "helper/disk/volume_queues.h"

#include <algorithm>
#include <condition_variable>
#include <optional>
#include <set>
#include <thread>

#include "base/thread_group.h"
#include "helper/disk/backoff.h"
#include "plan/priority.h"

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

  bool IsSlow() {
    const std::lock_guard lock(mutex_);
    return backoff_.IsSlow(Clock::now());
  }

  void Push(Job job) {
    const std::lock_guard lock(mutex_);
    const int priority = job.priority;
    queue_.emplace(priority, Waiting{std::move(job), Clock::now()});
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
  // Urgent work keeps most of a disk, but cannot starve plans that hold slots on other nodes.
  static constexpr uint64_t kTakesPerOverdueJob = 4;

  struct Waiting {
    Job job;
    TimePoint since;
  };

  static bool GivesWay(const Job& job) { return job.read_bytes > 0 && IsBackground(job.priority); }

  bool Hung() const { return !deadlines_.empty() && *deadlines_.begin() < Clock::now(); }

  // The first job that is not held back, once there is one. None if the volume has stopped.
  std::optional<Job> Take(std::unique_lock<std::mutex>& lock) {
    while (true) {
      changed_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
      if (queue_.empty()) return std::nullopt;
      const TimePoint now = Clock::now();
      if (++takes_ % kTakesPerOverdueJob == 0) {
        const auto oldest = std::min_element(queue_.begin(), queue_.end(), [](auto& a, auto& b) {
          return a.second.since < b.second.since;
        });
        if (now - oldest->second.since >= Backoff::kLongestHold) {
          return std::move(queue_.extract(oldest).mapped().job);
        }
      }
      TimePoint earliest = TimePoint::max();
      for (auto place = queue_.begin(); place != queue_.end(); ++place) {
        const auto& [job, since] = place->second;
        const TimePoint turn =
            GivesWay(job) && !stopping_ ? backoff_.TurnOf(since, reads_ > 0, now) : now;
        if (turn <= now) return std::move(queue_.extract(place).mapped().job);
        earliest = std::min(earliest, turn);
      }
      changed_.wait_until(lock, earliest);
    }
  }

  void Serve() {
    std::unique_lock lock(mutex_);
    while (std::optional<Job> job = Take(lock)) {
      // This thread may have been the one that watched the clock for the others.
      if (!queue_.empty()) changed_.notify_one();
      const TimePoint start = Clock::now();
      const auto deadline = deadlines_.insert(start + job->patience);
      if (job->read_bytes > 0) ++reads_;
      lock.unlock();
      job->work();
      job->work = nullptr;  // Destroying what it captured may block as well.
      lock.lock();
      deadlines_.erase(deadline);
      if (job->read_bytes > 0) {
        --reads_;
        backoff_.NoteRead(job->read_bytes, start, Clock::now());
      }
      if (stopping_) changed_.notify_all();
    }
  }

  const std::string name_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<int, Waiting> queue_;
  std::multiset<TimePoint> deadlines_;  // Of the jobs that are running.
  size_t reads_ = 0;                    // Among those.
  uint64_t takes_ = 0;
  Backoff backoff_;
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

bool VolumeQueues::IsSlow(const std::string& volume) const {
  const std::lock_guard lock(mutex_);
  const auto found = volumes_.find(volume);
  return found != volumes_.end() && found->second->IsSlow();
}

bool VolumeQueues::AnySlow() const {
  const std::lock_guard lock(mutex_);
  return std::any_of(volumes_.begin(), volumes_.end(),
                     [](const auto& entry) { return entry.second->IsSlow(); });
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
