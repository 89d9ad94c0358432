#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "base/thread_group.h"
#include "wire/socket.h"

namespace stripeline::coordinator {

// Serves one page over HTTP, and takes no orders. Beyond loopback it has TLS, and callers need a
// certificate with a role. It is built on Socket so that roles and renewals work as on other ports.
class PageServer {
 public:
  // Returns the HTML. With `follows`, the page reloads itself.
  using Render = std::function<std::string(bool follows)>;

  // `tls` may be null only for a loopback address, where it is not used.
  static Result<std::unique_ptr<PageServer>> Start(const Address& listen, const TlsPtr& tls,
                                                   Render render);
  ~PageServer();

  std::string url() const;

  // The whole response to a visitor who may see the page.
  static std::string AnswerHead(std::string_view head, bool only_for_loopback,
                                const Render& render);

 private:
  static constexpr size_t kMaxVisitors = 16;

  PageServer(Address address, TlsPtr tls, Listener listener, std::shared_ptr<Waker> stop,
             Render render);

  void AcceptUntilStopped();
  Status Serve(Socket& visitor) const;
  std::string Answer(const Socket& visitor, std::string_view head) const;

  const Address address_;
  const TlsPtr tls_;
  const Listener listener_;
  const std::shared_ptr<Waker> stop_;
  const Render render_;
  ThreadGroup visits_{kMaxVisitors};
  std::thread acceptor_;
};

}  // namespace stripeline::coordinator
