#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/metrics.h"
#include "wire/task.pb.h"

namespace stripeline {

// Outcomes in blocks, the helper's own and its plugin's, for the coordinator and for Prometheus.
// Safe on any thread.
class Tallies {
 public:
  static constexpr int kMaxShimKeys = 128;

  explicit Tallies(Metrics& metrics);

  // `key` is as in wire::Tally.
  void Add(const std::string& key, uint64_t blocks);
  // Takes the plugin's latest totals, and returns whether they changed.
  bool SetShimTally(const wire::Tally& tally);

  std::vector<wire::Tally> Snapshot() const;

 private:
  void Export(const std::string& key, uint64_t blocks);

  Metrics& metrics_;
  mutable std::mutex mutex_;
  wire::Tally own_;
  wire::Tally shim_;
};

}  // namespace stripeline
