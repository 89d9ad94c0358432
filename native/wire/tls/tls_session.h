#pragma once

#include <vector>

#include "base/bytes.h"
#include "base/wait.h"
#include "wire/tls/tls.h"

struct ssl_st;

namespace stripeline {

// A server's answer to plaintext, which its first byte tells from any frame or HTTP/2.
inline constexpr std::array<uint8_t, 7> kTlsAlert = {0x15, 3, 3, 0, 2, 2, 70};
inline constexpr uint8_t kTlsHandshakeRecord = 0x16;

// What one end asks of the other's certificate.
struct TlsDemand {
  enum class Kind {
    kHelper,          // We dialled. Helpers are trusted alike, so any name will do.
    kNamedServer,     // We dialled another product, which must be `host`.
    kCertified,       // We accepted. Roles are checked for each request.
    kAnyoneOrNobody,  // We accepted. A certificate is optional, but must be good.
  };
  Kind kind = Kind::kHelper;
  std::string host;
};

// TLS on one connection, with the calls of Socket. Reading and writing both advance the handshake.
class TlsSession {
 public:
  static Result<std::unique_ptr<TlsSession>> Start(TlsPtr tls, TlsDemand demand, int fd,
                                                   std::string peer);
  ~TlsSession();

  // Returns whether it has finished.
  Result<bool> Handshake();
  Result<size_t> Read(MutableByteView out);
  Result<size_t> Write(ByteView bytes);
  void AwaitRead(WaitSet& waits) const;
  void AwaitWrite(WaitSet& waits) const;

  // Whether bytes have left the descriptor that Read has not returned.
  bool HoldsBytes() const;
  // Whether the files have changed, the peer's certificate has expired, or the keys are worn.
  bool IsOutdated() const;
  // The peer, judged by today's CA. Call it after the handshake.
  Result<Principal> Peer();

 private:
  struct Pipe;

  TlsSession(TlsPtr tls, TlsDemand demand, int fd, std::string peer);
  bool dialled() const;
  // Returns whether it has finished.
  Result<bool> Flush();
  Error Fail(Error error);
  Error Explain();

  const TlsPtr tls_;
  const TlsDemand demand_;
  const int fd_;
  const std::string peer_;
  std::shared_ptr<const Credentials> credentials_;
  ssl_st* ssl_ = nullptr;

  bool established_ = false;
  bool starved_ = false;  // OpenSSL has returned all that it can.
  int key_updates_ = 0;
  uint64_t moved_bytes_ = 0;
  std::optional<Error> failure_;
  std::optional<Error> broken_;  // By the connection itself.
  std::optional<Principal> principal_;

  // Records gather here, so that several leave in one system call.
  std::vector<uint8_t> outgoing_;
  size_t sent_bytes_ = 0;
  // Of the caller's, in `outgoing_`. Write reports them only once they have left.
  size_t unreported_bytes_ = 0;
};

}  // namespace stripeline
