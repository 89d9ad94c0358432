#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/wait.h"
#include "wire/frame.h"
#include "wire/socket.h"

namespace stripeline {

struct StreamKey {
  AttemptId attempt;
  bool ordered = false;  // If so, `id` is the label of an ordered-stream sink.
  uint32_t id = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied 0 for a pointer.
  auto operator<=>(const StreamKey&) const = default;
};

// Where a receiver's connection meets the step that sends its stream. Safe on any thread.
class StreamExchange {
 public:
  // `recycle` gets each connection back once its stream is wholly sent.
  explicit StreamExchange(std::function<void(Socket)> recycle) : recycle_(std::move(recycle)) {}

  // kAlreadyExists if the stream is on offer. `waker` is woken when its receiver arrives, if
  // Collect has looked for it before.
  Status Offer(const StreamKey& key, std::shared_ptr<Waker> waker);
  void Withdraw(const StreamKey& key);

  // kNotFound if the stream is not on offer, or has a receiver: the request is then late.
  Status Pull(const StreamKey& key, Socket socket);
  // The receiver's connection, if it has arrived.
  std::optional<Socket> Collect(const StreamKey& key);

  void Recycle(Socket socket) const { recycle_(std::move(socket)); }

 private:
  struct Entry {
    std::shared_ptr<Waker> waker;
    bool pulled = false;
    bool missed = false;  // Collect has come in vain.
    std::optional<Socket> socket;
  };

  const std::function<void(Socket)> recycle_;
  std::mutex mutex_;
  std::map<StreamKey, Entry> offers_;
};

}  // namespace stripeline
