#include "wire/tls/tls_session.h"

#include <openssl/err.h>
#include <sys/socket.h>

#include <cerrno>

#include "wire/tls/x509.h"

namespace stripeline {
namespace {

// Two default slices with their headers.
constexpr size_t kBatchBytes = 65 * kKiB;
constexpr size_t kRecordsOverheadBytes = 256;
// OpenSSL would take them without end, and without returning.
constexpr int kMaxKeyUpdates = 16;
// Well within what one AES-GCM key may protect.
constexpr uint64_t kMaxBytesOnOneKey = 64 * kGiB;

bool SocketWouldWait() { return errno == EAGAIN || errno == EINTR; }

std::optional<Error> RefusalOf(int reason, const std::string& peer) {
  switch (reason) {
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
      return MakeError(ErrorCode::kCertificateMissing, "{} showed no certificate", peer);
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
      return MakeError(ErrorCode::kCertificateMissing,
                       "{} requires a certificate; give one with its key", peer);
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
      return MakeError(ErrorCode::kCertificateExpired,
                       "{} says that our certificate has expired; renew it with stripeline certs",
                       peer);
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
    case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
      return MakeError(ErrorCode::kCertificateUnknown,
                       "{} does not accept our certificate; give both sides the same CA", peer);
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_HTTP_REQUEST:
      return MakeError(ErrorCode::kCertificateMissing,
                       "{} does not use TLS; give both sides a CA, or neither", peer);
    default:
      return std::nullopt;
  }
}

}  // namespace

// OpenSSL's own would raise SIGPIPE, and make a system call for each record.
struct TlsSession::Pipe {
  static TlsSession& Of(BIO* bio) { return *static_cast<TlsSession*>(BIO_get_data(bio)); }

  static int Read(BIO* bio, char* out, int size) {
    TlsSession& session = Of(bio);
    BIO_clear_retry_flags(bio);
    if (session.key_updates_ > kMaxKeyUpdates) {
      session.broken_ =
          MakeError(ErrorCode::kProtocol, "{} changes its keys too often", session.peer_);
      return -1;
    }
    const ssize_t count = ::recv(session.fd_, out, size, 0);
    if (count > 0) return static_cast<int>(count);
    if (count < 0 && SocketWouldWait()) {
      BIO_set_retry_read(bio);
    } else if (count < 0) {
      session.broken_ = ErrnoError(ErrorCode::kUnavailable, session.peer_);
    } else {
      session.broken_ = MakeError(ErrorCode::kUnavailable, "{} hung up", session.peer_);
    }
    return -1;
  }

  static int Write(BIO* bio, const char* bytes, int size) {
    std::vector<uint8_t>& outgoing = Of(bio).outgoing_;
    const auto* first = reinterpret_cast<const uint8_t*>(bytes);
    outgoing.insert(outgoing.end(), first, first + size);
    return size;
  }

  static long Control(BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
    return command == BIO_CTRL_FLUSH ? 1 : 0;
  }

  static void Notice(int sent, int /*version*/, int kind, const void* message, size_t bytes,
                     SSL* ssl, void* /*user*/) {
    if (sent == 0 && kind == SSL3_RT_HANDSHAKE && bytes > 0 &&
        *static_cast<const uint8_t*>(message) == SSL3_MT_KEY_UPDATE) {
      ++Of(SSL_get_rbio(ssl)).key_updates_;
    }
  }

  static BIO* Open(TlsSession& session) {
    static const BIO_METHOD* const method = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_TYPE_SOURCE_SINK | BIO_get_new_index(), "stripeline");
      BIO_meth_set_read(made, Read);
      BIO_meth_set_write(made, Write);
      BIO_meth_set_ctrl(made, Control);
      return made;
    }();
    BIO* bio = BIO_new(method);
    if (bio != nullptr) {
      BIO_set_data(bio, &session);
      BIO_set_init(bio, 1);
    }
    return bio;
  }
};

TlsSession::TlsSession(TlsPtr tls, TlsDemand demand, int fd, std::string peer)
    : tls_(std::move(tls)),
      demand_(std::move(demand)),
      fd_(fd),
      peer_(std::move(peer)),
      credentials_(tls_->Current()),
      ssl_(SSL_new(credentials_->context())) {}

TlsSession::~TlsSession() { SSL_free(ssl_); }

Result<std::unique_ptr<TlsSession>> TlsSession::Start(TlsPtr tls, TlsDemand demand, int fd,
                                                      std::string peer) {
  std::unique_ptr<TlsSession> session(
      new TlsSession(std::move(tls), std::move(demand), fd, std::move(peer)));
  SSL* ssl = session->ssl_;
  BIO* pipe = ssl == nullptr ? nullptr : Pipe::Open(*session);
  if (pipe == nullptr) return x509::LastError(ErrorCode::kBusy, "cannot start TLS");
  SSL_set_bio(ssl, pipe, pipe);
  SSL_set_msg_callback(ssl, Pipe::Notice);
  const TlsDemand& asked = session->demand_;
  const bool required = asked.kind == TlsDemand::Kind::kCertified;
  SSL_set_verify(ssl, SSL_VERIFY_PEER | (required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0), nullptr);
  if (asked.kind == TlsDemand::Kind::kNamedServer) {
    SSL_set_min_proto_version(ssl, TLS1_2_VERSION);
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), asked.host.c_str()) != 1 &&
        (SSL_set1_host(ssl, asked.host.c_str()) != 1 ||
         SSL_set_tlsext_host_name(ssl, asked.host.c_str()) != 1)) {
      return x509::LastError(ErrorCode::kInvalidArgument, "cannot ask for " + asked.host);
    }
  }
  session->dialled() ? SSL_set_connect_state(ssl) : SSL_set_accept_state(ssl);
  if (session->dialled()) SL_TRY(session->Handshake());
  return session;
}

Result<size_t> TlsSession::Read(MutableByteView out) {
  SL_ASSIGN(const bool ready, Handshake());
  if (!ready) return size_t{0};
  size_t filled = 0;
  ERR_clear_error();
  do {
    size_t count = 0;
    starved_ = SSL_read_ex(ssl_, out.data() + filled, out.size() - filled, &count) != 1;
    filled += count;
  } while (!starved_ && filled < out.size() && SSL_has_pending(ssl_) == 1);
  if (starved_ && SSL_get_error(ssl_, 0) != SSL_ERROR_WANT_READ) {
    Error error = Fail(Explain());
    if (filled == 0) return error;
  }
  moved_bytes_ += filled;
  return filled;
}

Result<size_t> TlsSession::Write(ByteView bytes) {
  SL_ASSIGN(const bool ready, Handshake());
  if (!ready) return size_t{0};
  size_t reported = 0;
  while (outgoing_.empty()) {
    reported += std::exchange(unreported_bytes_, 0);
    if (reported > bytes.size()) {
      return Fail({ErrorCode::kInvalidArgument, "a write did not go on from the one before"});
    }
    const size_t batch = std::min(kBatchBytes, bytes.size() - reported);
    if (batch == 0) break;
    outgoing_.reserve(batch + kRecordsOverheadBytes);
    ERR_clear_error();
    if (SSL_write_ex(ssl_, bytes.data() + reported, batch, &unreported_bytes_) != 1) {
      return Fail(Explain());
    }
    SL_TRY(Flush());
  }
  moved_bytes_ += reported;
  return reported;
}

void TlsSession::AwaitRead(WaitSet& waits) const {
  if (failure_ || (!starved_ && HoldsBytes())) waits.Until(TimePoint());
  waits.Readable(fd_);
  if (!outgoing_.empty()) waits.Writable(fd_);
}

void TlsSession::AwaitWrite(WaitSet& waits) const {
  if (failure_ || (outgoing_.empty() && unreported_bytes_ > 0)) waits.Until(TimePoint());
  established_ || !outgoing_.empty() ? waits.Writable(fd_) : waits.Readable(fd_);
}

bool TlsSession::HoldsBytes() const { return established_ && SSL_has_pending(ssl_) == 1; }

bool TlsSession::IsOutdated() const {
  return moved_bytes_ > kMaxBytesOnOneKey || credentials_ != tls_->Current() ||
         (principal_ && UnixMillis() > principal_->expiry_unix_ms);
}

Result<Principal> TlsSession::Peer() {
  if (!principal_) {
    return Error{ErrorCode::kCertificateMissing, "this needs a certificate; give one with its key"};
  }
  if (std::shared_ptr<const Credentials> current = tls_->Current(); current != credentials_) {
    x509::Stack* chain = SSL_get0_verified_chain(ssl_);
    const auto side = dialled() ? Credentials::Side::kServer : Credentials::Side::kClient;
    SL_ASSIGN(principal_, current->Verify(chain, side, "the certificate of " + peer_));
    credentials_ = std::move(current);
  }
  return *principal_;
}

bool TlsSession::dialled() const {
  return demand_.kind == TlsDemand::Kind::kHelper || demand_.kind == TlsDemand::Kind::kNamedServer;
}

Result<bool> TlsSession::Handshake() {
  if (failure_) return *failure_;
  if (!established_) {
    ERR_clear_error();
    const int outcome = SSL_do_handshake(ssl_);
    if (outcome != 1 && SSL_get_error(ssl_, outcome) != SSL_ERROR_WANT_READ) return Fail(Explain());
    established_ = outcome == 1;
    if (const x509::Stack* chain = SSL_get0_verified_chain(ssl_);
        established_ && chain != nullptr) {
      principal_ = x509::PrincipalOf(chain);
    }
    if (established_ && demand_.kind == TlsDemand::Kind::kHelper) {
      const Status fit = principal_.value_or(Principal()).MayActAs(Role::kHelper);
      if (!fit.ok()) return Fail(fit.error().Within(peer_));
    }
  }
  SL_TRY(Flush());
  return established_;
}

Result<bool> TlsSession::Flush() {
  if (outgoing_.empty()) return true;
  const ssize_t count =
      ::send(fd_, outgoing_.data() + sent_bytes_, outgoing_.size() - sent_bytes_, MSG_NOSIGNAL);
  if (count < 0 && SocketWouldWait()) return false;
  if (count < 0) {
    Error error = ErrnoError(ErrorCode::kUnavailable, peer_);
    // The peer may have said why before it hung up.
    uint8_t byte = 0;
    ERR_clear_error();
    if (established_) SSL_peek(ssl_, &byte, 1);
    failure_ = RefusalOf(ERR_GET_REASON(ERR_get_error()), peer_).value_or(std::move(error));
    return *failure_;
  }
  sent_bytes_ += count;
  if (sent_bytes_ < outgoing_.size()) return false;
  outgoing_ = std::vector<uint8_t>();
  sent_bytes_ = 0;
  return true;
}

Error TlsSession::Fail(Error error) {
  std::ignore = Flush();  // The alert, which tells the peer why.
  failure_ = error;
  return error;
}

Error TlsSession::Explain() {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
    return x509::Distrust(SSL_get_verify_result(ssl_), "the certificate of " + peer_);
  }
  if (std::optional<Error> refusal = RefusalOf(reason, peer_)) {
    if (!established_ && outgoing_.empty()) outgoing_.assign(kTlsAlert.begin(), kTlsAlert.end());
    return *std::move(refusal);
  }
  if (!broken_ && reason == 0) return MakeError(ErrorCode::kUnavailable, "{} hung up", peer_);
  if (!broken_) return x509::LastError(ErrorCode::kProtocol, "TLS with " + peer_ + " failed");
  Error error = *broken_;
  if (!established_ && dialled() && outgoing_.empty()) {
    error.message += " during the TLS handshake; check that it has TLS too";
  }
  return error;
}

}  // namespace stripeline
