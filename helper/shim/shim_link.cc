#include "helper/shim/shim_link.h"

#include "wire/convert.h"

namespace stripeline {

Status ShimLink::Send(const wire::HelperMessage& message) {
  Status sent = channel_.Send(message, Clock::now() + send_timeout_);
  if (!sent.ok()) Close();
  return sent;
}

Result<ShimLink::Answer> ShimLink::Call(wire::HelperMessage message, Millis timeout) {
  std::unique_lock lock(mutex_);
  message.set_call(++last_call_);
  const auto call = calls_.emplace(message.call(), std::nullopt).first;
  lock.unlock();
  const Status sent = Send(message);
  lock.lock();
  if (sent.ok()) answered_.wait_for(lock, timeout, [&] { return closed_ || call->second; });
  std::optional<Answer> answer = std::move(calls_.extract(call).mapped());
  if (answer && answer->message.done().has_error()) return Decode(answer->message.done().error());
  if (answer) return *std::move(answer);
  if (closed_) return MakeError(ErrorCode::kUnavailable, "the DataNode's plugin has gone away");
  return MakeError(ErrorCode::kTimedOut, "the DataNode did not answer within {} ms",
                   timeout.count());
}

Result<wire::ShimMessage> ShimLink::Receive(TimePoint deadline) {
  while (true) {
    Answer next;
    SL_ASSIGN(next.descriptors, channel_.Receive(next.message, deadline));
    if (!next.message.has_files() && !next.message.has_done()) return std::move(next.message);
    Deliver(std::move(next));
  }
}

void ShimLink::Close() {
  channel_.Shutdown();
  const std::lock_guard lock(mutex_);
  closed_ = true;
  answered_.notify_all();
}

void ShimLink::Deliver(Answer answer) {
  std::unique_lock lock(mutex_);
  if (const auto call = calls_.find(answer.message.call()); call != calls_.end()) {
    call->second = std::move(answer);
    answered_.notify_all();
    return;
  }
  if (!answer.message.has_files()) return;
  // Its caller has given up, so nobody else would ever give these files back.
  wire::HelperMessage release;
  release.set_call(++last_call_);
  release.mutable_release()->set_handle(answer.message.files().handle());
  lock.unlock();
  std::ignore = Send(release);
}

}  // namespace stripeline
