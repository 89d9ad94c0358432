// TCP, with or without TLS, that never blocks. Frames are written against this class alone.
#pragma once

#include <optional>
#include <string>

#include "base/address.h"
#include "base/file.h"
#include "base/wait.h"
#include "wire/tls/tls_session.h"

namespace stripeline {

class Socket {
 public:
  // Starts to connect. A refusal shows as the failure of a later Read or Write.
  static Result<Socket> Dial(const Address& address, const TlsPtr& tls = nullptr,
                             const TlsDemand& demand = {});
  // Takes over a connected descriptor that does not block.
  Socket(Fd fd, std::string peer);

  // Before any Read or Write. Does nothing if `tls` is null.
  Status StartTls(const TlsPtr& tls, const TlsDemand& demand);

  // Whether any handshake has ended. Read and Write advance it too.
  Result<bool> Handshake() const { return tls_ ? tls_->Handshake() : Result<bool>(true); }

  // Both return how many bytes moved, 0 if they would have to wait, kUnavailable, or a refusal of
  // a certificate. A Write must start with the bytes that the one before left over.
  Result<size_t> Read(MutableByteView out) const;
  Result<size_t> Write(ByteView bytes) const;

  // After Read or Write moved nothing: adds what would change that.
  void AwaitRead(WaitSet& waits) const;
  void AwaitWrite(WaitSet& waits) const;

  // Whether it is still open with nothing to read, as a pooled connection must be.
  bool IsQuiet() const;
  // Whether Read may have bytes although the descriptor has none.
  bool HoldsBytes() const { return tls_ && tls_->HoldsBytes(); }
  // Whether a new connection would have other certificates, or should have other keys.
  bool IsOutdated() const { return tls_ && tls_->IsOutdated(); }

  // After the handshake. Without TLS, anyone may do anything.
  Status CheckRole(Role role) const;
  // Nothing without TLS, or without a certificate that is still trusted.
  std::optional<Principal> principal() const;

  int fd() const { return fd_.get(); }
  // The other end, "host:port".
  const std::string& peer() const { return peer_; }

 private:
  Fd fd_;
  std::string peer_;
  std::unique_ptr<TlsSession> tls_;
};

// Waits until the socket has taken all of `bytes`. kTimedOut at the deadline.
Status WriteAll(const Socket& socket, ByteView bytes, TimePoint deadline);
// Waits until at least one byte has come, and returns those that have.
Result<ByteView> ReadSome(const Socket& socket, MutableByteView room, TimePoint deadline);

class Listener {
 public:
  // Port 0 takes any free one.
  static Result<Listener> Open(const Address& address);

  // Nothing if nobody is waiting. kBusy if the process is out of descriptors.
  Result<std::optional<Socket>> Accept() const;

  int fd() const { return fd_.get(); }
  uint16_t port() const { return port_; }

 private:
  Listener(Fd fd, uint16_t port) : fd_(std::move(fd)), port_(port) {}

  Fd fd_;
  uint16_t port_;
};

}  // namespace stripeline
