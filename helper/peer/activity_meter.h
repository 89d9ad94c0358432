#pragma once

#include "helper/engine/node_work.h"
#include "wire/peer.pb.h"

namespace stripeline {

// Adds up where one node's time goes, from the start of an attempt's steps.
class ActivityMeter {
 public:
  // Notes one turn of the session, which waited for `holdups` from `wait_start` until now.
  // `shared` is whether another plan is on the node.
  void Note(const NodeWork::Holdups& holdups, TimePoint wait_start, bool shared);

  wire::Activity Read(const NodeWork& work) const;

 private:
  const TimePoint start_ = Clock::now();
  TimePoint last_turn_ = start_;
  wire::Activity sums_;
};

}  // namespace stripeline
