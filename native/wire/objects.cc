#include "wire/objects.h"

#include "base/units.h"

namespace stripeline {
namespace {

constexpr Millis kAbandonPoll{200};

}  // namespace

std::string ObjectIdText(uint64_t object) { return fmt::format("{:016x}", object); }

std::string ObjectPool(uint64_t object) { return "object-" + ObjectIdText(object); }

BlockRef Decode(const wire::ObjectBlock& message) {
  return {"plain", ObjectPool(message.object()), message.id(), kObjectGeneration, message.bytes()};
}

Status AwaitMessage(ControlChannel& channel, google::protobuf::MessageLite& message,
                    Millis patience, const std::function<bool()>& abandon) {
  const TimePoint deadline = Clock::now() + patience;
  while (!abandon || !abandon()) {
    SL_TRY(channel.Flush());
    SL_ASSIGN(const bool received, channel.Receive(message));
    if (received) return {};
    if (Clock::now() >= deadline) {
      return MakeError(ErrorCode::kTimedOut, "{} was silent for {}", channel.socket().peer(),
                       FormatDuration(patience));
    }
    WaitSet waits(std::min(deadline, Clock::now() + kAbandonPoll));
    channel.Await(waits);
    waits.Wait();
  }
  return MakeError(ErrorCode::kCancelled, "the wait was abandoned");
}

}  // namespace stripeline
