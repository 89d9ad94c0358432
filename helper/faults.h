// Named faults that tests arm through the environment variable STRIPELINE_FAULTS.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string_view>

#include "base/metrics.h"
#include "helper/engine/port.h"
#include "store/store.h"

namespace stripeline {

// Faults act through wrappers that exist only while one is armed. Safe on any thread.
class FaultPoints {
 public:
  enum class Fault {
    kFlipBit,     // A stream's first bit is flipped before its frame's CRC is made.
    kSwapSlices,  // A stream's first two slices change places, likewise.
    kHangRead,    // A read or a write blocks until ReleaseHangs.
    kHangWrite,
    kFailRead,
    kFailWrite,
    kSlowRead,  // A block is read at 2 MiB/s.
  };

  explicit FaultPoints(std::shared_ptr<Metrics> metrics) : metrics_(std::move(metrics)) {}

  // Takes a list such as "flip_bit,hang_read:3". Each fires once unless a count follows.
  Status Arm(std::string_view list);
  void ReleaseHangs();

  // Whether `fault` strikes now. It is then logged and counted.
  bool Fire(Fault fault);
  bool IsArmed(Fault fault) const { return remaining_[static_cast<size_t>(fault)] > 0; }
  void Hang() const { hangs_released_.wait(false); }

 private:
  const std::shared_ptr<Metrics> metrics_;
  std::array<std::atomic<int>, 7> remaining_{};
  std::atomic<bool> hangs_released_ = false;
};

// Each returns its first argument, wrapped if a fault for it is armed.
std::unique_ptr<BlockReader> WithFaults(std::unique_ptr<BlockReader> reader,
                                        const std::shared_ptr<FaultPoints>& faults);
std::unique_ptr<StagedBlock> WithFaults(std::unique_ptr<StagedBlock> staged,
                                        const std::shared_ptr<FaultPoints>& faults);
std::unique_ptr<OutputPort> WithFaults(std::unique_ptr<OutputPort> stream, uint64_t total_bytes,
                                       size_t slice_bytes, FaultPoints& faults);

}  // namespace stripeline
