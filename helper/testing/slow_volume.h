#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "helper/disk/backoff.h"
#include "helper/disk/volume_queues.h"
#include "helper/testing/test_cluster.h"

namespace stripeline {

// Runs late reads on the volume, so many that it takes six quick ones to recover.
inline void MakeSlow(VolumeQueues& queues, const std::string& volume) {
  constexpr int kReads = 8;
  const auto ended = std::make_shared<std::atomic<int>>(0);
  const auto read = [ended] {
    std::this_thread::sleep_for(Backoff::kPieceTime + Millis(1));
    ++*ended;
  };
  for (int i = 0; i < kReads; ++i) {
    ASSERT_TRUE(IsOk(queues.Submit(volume, {0, std::chrono::minutes(1), read, kKiB})));
  }
  ASSERT_TRUE(Eventually([&] { return *ended == kReads && queues.IsSlow(volume); }));
}

}  // namespace stripeline
