#include "cli/qfs/heartbeat.h"

#include <map>

namespace stripeline::cli {
namespace {

constexpr Millis kBeatInterval{1000};
constexpr Millis kBeatWatch{6000};

}  // namespace

Heartbeat::Heartbeat(const Address& metaserver, std::string path)
    : thread_([this, metaserver, path = std::move(path)] {
        qfs::Metaserver client(metaserver, kBeatWatch);
        std::unique_lock lock(mutex_);
        while (!stopping_.wait_for(lock, kBeatInterval, [this] { return stopped_; })) {
          const int64_t now = UnixMillis() * 1000;
          // Whoever takes over meanwhile shuts this process out safely.
          std::ignore = client.SetTimes(path, now, now);
        }
      }) {}

Heartbeat::~Heartbeat() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  stopping_.notify_all();
  thread_.join();
}

Result<std::vector<std::string>> FindAbandoned(qfs::Metaserver& metaserver,
                                               const std::vector<std::string>& paths) {
  std::vector<std::string> still = paths;
  std::map<std::string, std::pair<int64_t, int64_t>> first_seen;
  for (const TimePoint end = Clock::now() + kBeatWatch;;
       std::this_thread::sleep_for(kBeatInterval / 5)) {
    const bool is_last_look = Clock::now() >= end;
    for (std::string& path : std::exchange(still, {})) {
      SL_ASSIGN(const std::optional<qfs::Attributes> found, metaserver.Find(path));
      if (!found) continue;
      const std::pair state(found->id, found->modified_micros);
      if (first_seen.emplace(path, state).first->second == state) still.push_back(std::move(path));
    }
    if (still.empty() || is_last_look) return still;
  }
}

}  // namespace stripeline::cli
