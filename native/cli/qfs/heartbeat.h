// QFS has no locks that end with their process, so a live process keeps touching what it owns.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "qfs/metaserver.h"

namespace stripeline::cli {

inline constexpr Millis kQfsCallPatience = std::chrono::seconds(60);

// Sets a path's time every second while it lives.
class Heartbeat {
 public:
  Heartbeat(const Address& metaserver, std::string path);
  ~Heartbeat();

 private:
  std::mutex mutex_;
  std::condition_variable stopping_;
  bool stopped_ = false;
  std::thread thread_;
};

// Watches for up to 6 s, and returns the paths that are still there and were not touched.
Result<std::vector<std::string>> FindAbandoned(qfs::Metaserver& metaserver,
                                               const std::vector<std::string>& paths);

}  // namespace stripeline::cli
