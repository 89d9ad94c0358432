#pragma once

#include <bitset>
#include <cstdint>

#include "base/bytes.h"
#include "base/clock.h"

namespace stripeline {

// Tells from the time that reads take whether a disk is slow: failing, or full of anyone's work.
// Background reads then go one at a time and in small pieces, so that a client's read finds little
// ahead of it. Not thread-safe.
class Backoff {
 public:
  // The longest background read of a slow disk.
  static constexpr size_t kPieceBytes = 512 * kKiB;
  // A read is late if it takes longer than this for each such piece.
  static constexpr Millis kPieceTime{25};
  // After a read of a slow disk overruns this, the disk rests for as long again as the overrun.
  static constexpr Millis kRestThreshold{250};
  // No read is held back for longer, so that a repair still ends.
  static constexpr Millis kLongestHold{1000};
  // A disk that has not been read for this long gets a fresh start.
  static constexpr Millis kMemory{3000};

  void NoteRead(uint64_t bytes, TimePoint start, TimePoint end);

  bool IsSlow(TimePoint now) const { return slow_ && now < last_read_ + kMemory; }

  // When a background read that was asked for at `asked` may start.
  TimePoint TurnOf(TimePoint asked, bool another_runs, TimePoint now) const;

 private:
  std::bitset<8> late_;  // The latest reads.
  bool slow_ = false;
  TimePoint last_read_;
  TimePoint rest_end_;
};

}  // namespace stripeline
