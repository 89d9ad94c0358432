#include "helper/faults.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <thread>
#include <vector>

#include "base/log.h"

namespace stripeline {
namespace {

using Fault = FaultPoints::Fault;

constexpr std::array<std::string_view, 7> kNames = {
    "flip_bit", "swap_slices", "hang_read", "hang_write", "fail_read", "fail_write", "slow_read"};
constexpr Metrics::Series kFired = {"stripeline_faults_fired_total", "Injected faults that fired."};
constexpr double kSlowBytesPerSecond = 2 * kMiB;

class FaultyReader final : public BlockReader {
 public:
  FaultyReader(std::unique_ptr<BlockReader> reader, std::shared_ptr<FaultPoints> faults)
      : reader_(std::move(reader)),
        faults_(std::move(faults)),
        slow_(faults_->Fire(Fault::kSlowRead)) {}

  const std::string& volume() const override { return reader_->volume(); }
  ChecksumLayout layout() const override { return reader_->layout(); }

  Status Read(uint64_t offset, MutableByteView out) override {
    if (faults_->Fire(Fault::kHangRead)) faults_->Hang();
    if (faults_->Fire(Fault::kFailRead)) return MakeError(ErrorCode::kDisk, "injected read error");
    if (slow_) {
      const double seconds = static_cast<double>(out.size()) / kSlowBytesPerSecond;
      std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
    }
    return reader_->Read(offset, out);
  }

  Status ReadChecksums(uint64_t offset, MutableByteView out) override {
    return reader_->ReadChecksums(offset, out);
  }

 private:
  const std::unique_ptr<BlockReader> reader_;
  const std::shared_ptr<FaultPoints> faults_;
  const bool slow_;
};

class FaultyStagedBlock final : public StagedBlock {
 public:
  FaultyStagedBlock(std::unique_ptr<StagedBlock> staged, std::shared_ptr<FaultPoints> faults)
      : staged_(std::move(staged)), faults_(std::move(faults)) {}

  const std::string& volume() const override { return staged_->volume(); }
  Status Begin(ChecksumLayout layout) override { return staged_->Begin(layout); }
  Status Seek(uint64_t offset) override { return staged_->Seek(offset); }
  Status Sync() override { return staged_->Sync(); }
  Status Seal() override { return staged_->Seal(); }

  Status Append(ByteView bytes) override {
    if (faults_->Fire(Fault::kHangWrite)) faults_->Hang();
    if (faults_->Fire(Fault::kFailWrite))
      return MakeError(ErrorCode::kDisk, "injected write error");
    return staged_->Append(bytes);
  }

 private:
  const std::unique_ptr<StagedBlock> staged_;
  const std::shared_ptr<FaultPoints> faults_;
};

// Holds back the head of a stream, spoils it, and then passes everything on.
class SpoiltStream final : public OutputPort {
 public:
  SpoiltStream(std::unique_ptr<OutputPort> stream, Fault fault, size_t head_bytes)
      : stream_(std::move(stream)), fault_(fault), head_(head_bytes) {}

  Result<MutableByteView> Room() override {
    if (held_ < head_.size()) return MutableByteView(head_).subspan(held_);
    SL_TRY(PassHeadOn());
    return passed_ < head_.size() ? MutableByteView() : stream_->Room();
  }

  void Put(ByteView bytes) override {
    if (held_ == head_.size()) return stream_->Put(bytes);
    CopyUnlessInPlace(bytes, &head_[held_]);
    held_ += bytes.size();
    if (held_ < head_.size()) return;
    if (fault_ == Fault::kFlipBit) head_[0] ^= 1;
    std::rotate(head_.data(), &head_[head_.size() / 2], head_.data() + head_.size());
  }

  Result<bool> Flush() override {
    if (held_ == head_.size()) SL_TRY(PassHeadOn());
    return stream_->Flush();
  }

  void Await(Stall& stall) const override { stream_->Await(stall); }
  void AwaitFlush(Stall& stall) const override {
    if (held_ == head_.size() && passed_ < held_) stream_->Await(stall);
    stream_->AwaitFlush(stall);
  }
  Blame blame() const override { return stream_->blame(); }

 private:
  Status PassHeadOn() {
    while (passed_ < head_.size()) {
      SL_ASSIGN(const MutableByteView room, stream_->Room());
      if (room.empty()) break;
      const size_t bytes = std::min(room.size(), head_.size() - passed_);
      stream_->Put({&head_[passed_], bytes});
      passed_ += bytes;
    }
    return {};
  }

  const std::unique_ptr<OutputPort> stream_;
  const Fault fault_;
  std::vector<uint8_t> head_;
  size_t held_ = 0;
  size_t passed_ = 0;
};

}  // namespace

Status FaultPoints::Arm(std::string_view list) {
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), entry.size() + 1));
    const std::string_view name = entry.substr(0, entry.find(':'));
    const std::string_view count = name == entry ? "1" : entry.substr(name.size() + 1);
    const auto* known = std::find(kNames.begin(), kNames.end(), name);
    int times = 0;
    const char* end = std::from_chars(count.begin(), count.end(), times).ptr;
    if (known == kNames.end() || end != count.end() || times < 1) {
      return MakeError(ErrorCode::kInvalidArgument,
                       "STRIPELINE_FAULTS has '{}'; write NAME or NAME:TIMES, with NAME one of {}",
                       entry, fmt::join(kNames, ", "));
    }
    remaining_[known - kNames.begin()] = times;
    Log(LogLevel::kWarning, "fault armed for a test: {}", entry);
  }
  return {};
}

void FaultPoints::ReleaseHangs() {
  hangs_released_ = true;
  hangs_released_.notify_all();
}

bool FaultPoints::Fire(Fault fault) {
  const auto index = static_cast<size_t>(fault);
  if (!IsArmed(fault) || remaining_[index].fetch_sub(1) <= 0) return false;
  Log(LogLevel::kWarning, "fault fired: {}", kNames[index]);
  metrics_->Count(kFired, 1, {{"fault", std::string(kNames[index])}});
  return true;
}

std::unique_ptr<BlockReader> WithFaults(std::unique_ptr<BlockReader> reader,
                                        const std::shared_ptr<FaultPoints>& faults) {
  if (!faults->IsArmed(Fault::kHangRead) && !faults->IsArmed(Fault::kFailRead) &&
      !faults->IsArmed(Fault::kSlowRead)) {
    return reader;
  }
  return std::make_unique<FaultyReader>(std::move(reader), faults);
}

std::unique_ptr<StagedBlock> WithFaults(std::unique_ptr<StagedBlock> staged,
                                        const std::shared_ptr<FaultPoints>& faults) {
  if (!faults->IsArmed(Fault::kHangWrite) && !faults->IsArmed(Fault::kFailWrite)) return staged;
  return std::make_unique<FaultyStagedBlock>(std::move(staged), faults);
}

std::unique_ptr<OutputPort> WithFaults(std::unique_ptr<OutputPort> stream, uint64_t total_bytes,
                                       size_t slice_bytes, FaultPoints& faults) {
  if (total_bytes > 0 && faults.Fire(Fault::kFlipBit)) {
    return std::make_unique<SpoiltStream>(std::move(stream), Fault::kFlipBit, 1);
  }
  if (total_bytes >= 2 * slice_bytes && faults.Fire(Fault::kSwapSlices)) {
    return std::make_unique<SpoiltStream>(std::move(stream), Fault::kSwapSlices, 2 * slice_bytes);
  }
  return stream;
}

}  // namespace stripeline
