#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "wire/local.pb.h"
#include "wire/local_channel.h"

namespace stripeline {

// The helper's end of one shim's connection, with the calls that it makes on the shim.
// One thread receives; any thread may do the rest.
class ShimLink {
 public:
  struct Answer {
    wire::ShimMessage message;
    std::vector<Fd> descriptors;
  };

  ShimLink(LocalChannel channel, Millis send_timeout)
      : channel_(std::move(channel)), send_timeout_(send_timeout) {}

  // Hangs up on a shim that does not take the message in time, since it would never get it.
  Status Send(const wire::HelperMessage& message);
  // Numbers the message, sends it and waits for the answer. An error in that becomes the result.
  Result<Answer> Call(wire::HelperMessage message, Millis timeout);

  // Returns the next message that is not an answer, having passed answers to their callers.
  Result<wire::ShimMessage> Receive(TimePoint deadline);

  // Fails every call, present and future.
  void Close();

 private:
  void Deliver(Answer answer);

  LocalChannel channel_;
  const Millis send_timeout_;
  std::mutex mutex_;
  std::condition_variable answered_;
  std::map<uint64_t, std::optional<Answer>> calls_;
  uint64_t last_call_ = 0;
  bool closed_ = false;
};

}  // namespace stripeline
