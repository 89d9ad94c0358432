#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "helper/engine/step_opener.h"

namespace stripeline {

// All the steps of one plan on one node. They take turns on one thread, and none ever blocks it,
// so the order in which their streams fill cannot cause a deadlock.
// Destroying it removes whatever is staged and not sealed.
class NodeWork {
 public:
  struct Failure {
    Error error;
    Blame blame;
  };

  struct Totals {
    uint64_t walked = 0;
    uint64_t sent_bytes = 0;  // These two with frame headers.
    uint64_t received_bytes = 0;
    uint64_t read_bytes = 0;
    uint64_t staged_bytes = 0;
    uint64_t compute_nanos = 0;
    uint64_t read_nanos = 0;
    uint64_t write_nanos = 0;
  };

  // What the steps that feed streams and blocks are waiting for, as wire::Activity counts it.
  struct Holdups {
    bool reading = false;
    bool held = false;
    std::set<std::string> starved_by;
    std::set<std::string> blocked_by;
  };

  // `waker` is woken when a disk or a receiver lets a step go on. `kept` is from an earlier
  // attempt.
  NodeWork(const Engine& engine, const Assignment& assignment, std::shared_ptr<Waker> waker,
           StagedOutputs kept);

  // The only call that waits: for the stores, within their deadlines. For a client, an optional
  // step's failure is one too, so that a refused token is heard of before any byte moves.
  Status Open();
  // Whether every block that is read has begun to arrive from its disk.
  Result<bool> HasFirstBytes();
  // Of the first block that a required step reads.
  std::optional<ChecksumLayout> layout() const;

  // Once every node of the plan is open.
  Status Start(ChecksumLayout layout, uint64_t fingerprint_seed);

  // Gives each step a turn. False if none could use it.
  Result<bool> Advance(uint64_t position_limit);
  Holdups Await(Stall& stall) const;
  bool done() const;

  // As in wire::Activity.
  uint64_t position() const;
  // When the last byte from each sender was taken, if it has been.
  std::map<std::string, std::optional<TimePoint>> last_bytes_by_sender() const;

  // These outlive this object for as long as the caller keeps them.
  const StagedOutputs& staged() const { return staged_; }

  // These only when done. Seal installs the staged blocks one by one: call it until it is true.
  std::map<uint32_t, Digest> digests() const;
  std::map<std::string, uint64_t> payload_bytes_by_receiver() const;
  Result<bool> Seal();
  const std::vector<uint32_t>& sealed_labels() const { return sealed_labels_; }

  // For the last call that failed.
  const Blame& blame() const { return blame_; }
  // Optional steps that failed. The work goes on without them.
  const std::vector<Failure>& dropped() const { return dropped_; }
  Totals totals() const;
  // Expires once this object is gone and all its files are closed. That wakes the waker.
  std::weak_ptr<void> open_files() const { return disks_.open_token; }

 private:
  void NoteLastBytes(const OpenStep& step);

  const Engine& engine_;
  const Assignment& assignment_;
  DiskAccess disks_;
  StagedOutputs staged_;
  std::vector<OpenStep> steps_;
  std::map<const StreamInput*, TimePoint> last_bytes_;
  std::vector<Failure> dropped_;
  Blame blame_;
  std::vector<uint32_t> sealed_labels_;
  bool seal_started_ = false;
};

}  // namespace stripeline
