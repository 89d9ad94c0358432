#pragma once

#include <algorithm>
#include <optional>

#include "base/buffer.h"
#include "coding/fingerprint.h"
#include "helper/engine/port.h"
#include "plan/plan.h"
#include "store/checksum_file.h"

namespace stripeline {

// Keeps only the digest of what it is given, or of its checksums.
class FingerprintOutput final : public OutputPort {
 public:
  // `sink` must outlive this object.
  FingerprintOutput(const Sink& sink, size_t slice_bytes)
      : sink_(sink), cursor_(sink.ranges), scratch_(slice_bytes) {}

  // Before any other call.
  void Begin(ChecksumLayout layout, uint64_t seed) {
    fingerprinter_.emplace(seed);
    if (sink_.kind == Sink::Kind::kChecksums) checksummer_.emplace(layout, EndOffset(sink_.ranges));
  }

  Result<MutableByteView> Room() override {
    return scratch_.View(0, std::min<uint64_t>(scratch_.size(), cursor_.run_bytes()));
  }

  void Put(ByteView bytes) override {
    if (checksummer_) {
      const ByteView checksums = checksummer_->Add(bytes);
      fingerprinter_->Absorb(checksum_bytes_, checksums);
      checksum_bytes_ += checksums.size();
    } else {
      fingerprinter_->Absorb(cursor_.offset(), bytes);
    }
    cursor_.Advance(bytes.size());
  }

  Result<bool> Flush() override { return cursor_.done(); }

  uint32_t label() const { return sink_.label; }
  Digest digest() const { return fingerprinter_->Finish(); }

 private:
  const Sink& sink_;
  RangeCursor cursor_;
  Buffer scratch_;
  std::optional<Fingerprinter> fingerprinter_;
  std::optional<ChunkChecksummer> checksummer_;
  uint64_t checksum_bytes_ = 0;
};

}  // namespace stripeline
