#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "base/metrics.h"
#include "coordinator/cluster/cluster.h"
#include "coordinator/links/link_settings.h"
#include "coordinator/links/survey.h"
#include "coordinator/ticker.h"

namespace stripeline::coordinator {

// Knows how fast the cluster's links are. Safe on any thread.
class Links {
 public:
  Links(LinkSettings settings, const Cluster& cluster, Metrics& metrics);
  ~Links() { stopping_ = true; }

  // Calls Refresh several times a second, until this object is destroyed.
  void Start();
  // Makes the probes that are due, one at a time, and draws conclusions. On one thread at a time.
  void Refresh();
  // Takes in what a helper's repairs showed.
  void Hear(const wire::HeartbeatRequest& heartbeat);

  // Adds the rates among `nodes`, whose racks `topology` has already.
  // It takes microseconds, whatever the size of the cluster.
  void FillRates(const NodeViews& nodes, Topology& topology) const;
  wire::LinkReport Describe() const;

 private:
  struct Knowledge {
    Members members;
    Findings findings;  // With the rates set by hand in its map.
  };

  // Returns the probes that are due.
  std::vector<Probe> Conclude(const Members& members);
  void Run(const Probe& probe);
  std::shared_ptr<const Knowledge> knowledge() const;

  const LinkSettings settings_;
  const Cluster& cluster_;
  Metrics& metrics_;

  mutable std::mutex mutex_;
  Readings readings_;
  std::shared_ptr<const Knowledge> knowledge_;
  std::atomic<bool> changed_ = false;
  std::atomic<bool> surveying_ = false;
  std::atomic<uint64_t> probes_ = 0;

  // Refresh's own.
  std::map<Subject, TimePoint> postponed_;  // Probes that failed, and when to try again.
  TimePoint settled_at_;                    // Probes wait while helpers come and go.
  TimePoint next_look_;

  std::atomic<bool> stopping_ = false;
  std::optional<Ticker> ticker_;
};

}  // namespace stripeline::coordinator
