#pragma once

#include <algorithm>
#include <optional>

#include "base/buffer.h"
#include "coding/fingerprint.h"
#include "helper/engine/port.h"
#include "plan/plan.h"

namespace stripeline {

// Keeps only the digest of what it is given.
class FingerprintOutput final : public OutputPort {
 public:
  // `sink` must outlive this object.
  FingerprintOutput(const Sink& sink, size_t slice_bytes)
      : sink_(sink), cursor_(sink.ranges), scratch_(slice_bytes) {}

  // Before any other call.
  void Begin(uint64_t seed) { fingerprinter_.emplace(seed); }

  Result<MutableByteView> Room() override {
    return scratch_.View(0, std::min<uint64_t>(scratch_.size(), cursor_.run_bytes()));
  }

  void Put(ByteView bytes) override {
    fingerprinter_->Absorb(cursor_.offset(), bytes);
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
};

}  // namespace stripeline
