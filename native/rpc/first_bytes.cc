#include "rpc/first_bytes.h"

#include <array>

namespace stripeline::rpc {
namespace {

constexpr std::string_view kHttp2Preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
// The high byte of the length of an HTTP/2 server's first frame.
constexpr uint8_t kHttp2FirstByte = 0;

Result<uint8_t> FirstByteOfAnswer(const Address& server, TimePoint deadline) {
  SL_ASSIGN(const Socket socket, Socket::Dial(server));
  SL_TRY(WriteAll(socket, AsBytes(kHttp2Preface), deadline));
  uint8_t first = 0;
  SL_TRY(ReadSome(socket, {&first, 1}, deadline));
  return first;
}

}  // namespace

void RefusePlaintext(const Socket& socket) {
  // Hanging up on unread bytes would reset the connection, and might lose the alert.
  std::array<uint8_t, 4 * kKiB> unread{};
  if (socket.Read(unread).ok()) static_cast<void>(socket.Write(kTlsAlert));
}

std::optional<bool> UsesTls(const Address& server, TimePoint deadline) {
  const Result<uint8_t> first = FirstByteOfAnswer(server, deadline);
  if (!first.ok() || (*first != kTlsAlert[0] && *first != kHttp2FirstByte)) return std::nullopt;
  return *first == kTlsAlert[0];
}

}  // namespace stripeline::rpc
