#pragma once

#include <map>
#include <random>

#include "base/clock.h"
#include "update/volume_layout.h"
#include "volume/messages.h"

namespace stripeline::volume {

// The model of a volume: every write, and when it began and ended. The volume is cut into cells of
// odd sizes, and each read or write covers whole cells of one block.
class History {
 public:
  History(const update::VolumeLayout& layout, std::mt19937_64& random);

  struct Run {
    size_t first = 0;
    size_t last = 0;
  };
  size_t cells() const { return edges_.size() - 1; }
  // Mostly from a few hot cells.
  Run ChooseRun(std::mt19937_64& random) const;
  std::vector<Run> Blocks() const;
  Extent ExtentOf(Run run) const;

  // Gives the write's number. One that is never acknowledged may take effect at any time, or never.
  size_t Begin(Run run, TimePoint now);
  std::string DataOf(size_t write) const;
  void Acknowledge(size_t write, TimePoint now);

  // Fails unless each cell has the bytes of a write that had begun, and that no other had replaced
  // for certain: by being acknowledged, or seen, before the read began.
  Status CheckRead(Run run, std::string_view data, TimePoint began, TimePoint ended);

 private:
  struct Write {
    Run run;
    TimePoint began;
    TimePoint ended = TimePoint::max();
    std::map<size_t, TimePoint> seen;  // By cell.
  };
  bool Holds(size_t write, size_t cell, std::string_view bytes) const;

  const uint64_t block_bytes_;
  std::vector<uint64_t> edges_;
  std::vector<Write> writes_;  // The first is the volume's zeros.
};

}  // namespace stripeline::volume
