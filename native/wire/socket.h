// TCP without blocking. Frames are written against this class alone.
#pragma once

#include <optional>
#include <string>

#include "base/address.h"
#include "base/file.h"
#include "base/wait.h"

namespace stripeline {

class Socket {
 public:
  // Starts to connect. A refusal shows as the failure of a later Read or Write.
  static Result<Socket> Dial(const Address& address);

  // Both return how many bytes moved, 0 if they would have to wait, or kUnavailable.
  Result<size_t> Read(MutableByteView out) const;
  Result<size_t> Write(ByteView bytes) const;

  // After Read or Write moved nothing: adds what would change that.
  void AwaitRead(WaitSet& waits) const { waits.Readable(fd()); }
  void AwaitWrite(WaitSet& waits) const { waits.Writable(fd()); }

  // Whether it is still open with nothing to read, as a pooled connection must be.
  bool IsQuiet() const;

  int fd() const { return fd_.get(); }
  // The other end, "host:port".
  const std::string& peer() const { return peer_; }

 private:
  friend class Listener;
  Socket(Fd fd, std::string peer);

  Fd fd_;
  std::string peer_;
};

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
