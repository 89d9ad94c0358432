#include "client/reads/call.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "wire/reads.h"

namespace stripeline::client {
namespace {

constexpr size_t kBatchBytes = 96 * kKiB;

// It only tells one call on a connection from the next.
uint64_t NextCallNumber() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

}  // namespace

Call::Call(const Socket& socket, MutableByteView out)
    : socket_(socket), out_(out), number_(NextCallNumber()), reader_(kBatchBytes, kMaxReadBytes) {}

Result<ReadReply> Call::Run(const std::string& message, const Patience& patience) {
  std::vector<uint8_t> request(kFrameHeaderBytes);
  request.insert(request.end(), message.begin(), message.end());
  SealFrame({.attempt = {number_}}, request);
  ByteView unsent = request;
  TimePoint last_heard = Clock::now();
  while (Clock::now() < patience.deadline) {
    if (!unsent.empty()) {
      SL_ASSIGN(const size_t count, socket_.Write(unsent));
      unsent = unsent.subspan(count);
    }
    if (unsent.empty()) {
      SL_ASSIGN(const std::optional<Frame> frame, reader_.Next(socket_));
      if (frame) {
        SL_ASSIGN(std::optional<ReadReply> last, Take(*frame));
        if (last) return *std::move(last);
        last_heard = Clock::now();
        continue;
      }
    }
    if (Clock::now() >= last_heard + patience.silence) {
      return MakeError(ErrorCode::kTimedOut, "{} has been silent for {} ms", socket_.peer(),
                       patience.silence.count());
    }
    WaitSet waits(std::min(patience.deadline, last_heard + patience.silence));
    unsent.empty() ? socket_.AwaitRead(waits) : socket_.AwaitWrite(waits);
    waits.Wait();
  }
  return MakeError(ErrorCode::kTimedOut, "{} did not finish the read in time", socket_.peer());
}

Result<std::optional<ReadReply>> Call::Take(const Frame& frame) {
  if (frame.header.attempt.plan != number_) {
    return MakeError(ErrorCode::kProtocol, "{} sent a frame of another call", socket_.peer());
  }
  if (frame.header.kind == FrameHeader::Kind::kData) {
    SL_TRY(TakeData(frame));
    return std::optional<ReadReply>();
  }
  SL_ASSIGN(ReadReply reply, DecodeReply(frame.payload));
  disputed_ |= reply.disputed;
  if (!reply.done) return std::optional<ReadReply>();
  if (!reply.error && !out_.empty() &&
      (reply.attempt != attempt_ || attempt_bytes_ != out_.size())) {
    return MakeError(ErrorCode::kProtocol, "{} vouched for bytes that it has not sent",
                     socket_.peer());
  }
  return std::optional(std::move(reply));
}

Status Call::TakeData(const Frame& frame) {
  if (frame.header.attempt.attempt > attempt_) {
    attempt_ = frame.header.attempt.attempt;
    attempt_bytes_ = 0;
  }
  if (frame.header.attempt.attempt != attempt_ || frame.header.offset != attempt_bytes_ ||
      frame.payload.size() > out_.size() - attempt_bytes_) {
    return MakeError(ErrorCode::kProtocol, "{} sent a late or stray frame", socket_.peer());
  }
  std::copy(frame.payload.begin(), frame.payload.end(), out_.subspan(attempt_bytes_).begin());
  attempt_bytes_ += frame.payload.size();
  written_bytes_ = std::max(written_bytes_, attempt_bytes_);
  return {};
}

}  // namespace stripeline::client
