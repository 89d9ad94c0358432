#pragma once

#include <list>
#include <memory>
#include <string>
#include <thread>

#include "base/thread_group.h"
#include "helper/shim/shim_session.h"

namespace stripeline {

// Listens on the local socket, and gives each shim a thread.
class ShimServer {
 public:
  static constexpr size_t kMaxShims = 256;

  static Result<std::unique_ptr<ShimServer>> Start(const std::string& path, ShimHost& host);
  // Hangs up on every shim, and removes the socket.
  ~ShimServer();

 private:
  ShimServer(std::string path, Fd listener, std::shared_ptr<Waker> stop, ShimHost& host);

  void AcceptUntilStopped();
  Status AcceptOne();

  const std::string path_;
  const Fd listener_;
  const std::shared_ptr<Waker> stop_;
  ShimHost& host_;
  std::list<std::weak_ptr<ShimLink>> links_;
  ThreadGroup sessions_{kMaxShims};
  std::thread acceptor_;
};

}  // namespace stripeline
