#include <fcntl.h>
#include <sys/sendfile.h>

#include <array>
#include <iostream>

#include "base/wait.h"
#include "it-tests/probe/commands.h"
#include "wire/socket.h"

namespace stripeline::probe {
namespace {

constexpr Millis kTransferPatience = std::chrono::minutes(10);
constexpr uint64_t kMaxFileBytes = 4 * kGiB;

Status Await(int fd, bool writing, TimePoint deadline) {
  if (Clock::now() >= deadline) return MakeError(ErrorCode::kTimedOut, "the transfer stalled");
  WaitSet waits(deadline);
  writing ? waits.Writable(fd) : waits.Readable(fd);
  waits.Wait();
  return {};
}

Status ReadAll(const Socket& socket, MutableByteView out, TimePoint deadline) {
  while (!out.empty()) {
    SL_TRY(Await(socket.fd(), /*writing=*/false, deadline));
    SL_ASSIGN(const size_t count, socket.Read(out));
    out = out.subspan(count);
  }
  return {};
}

}  // namespace

Status Send(const std::string& address, const std::string& path) {
  SL_ASSIGN(const Address receiver, Address::Parse(address));
  SL_ASSIGN(const Fd file, OpenFile(path, O_RDONLY));
  SL_ASSIGN(const uint64_t bytes, FileSize(file));
  const TimePoint start = Clock::now();
  SL_ASSIGN(const Socket socket, Socket::Dial(receiver));
  for (off_t sent = 0; static_cast<uint64_t>(sent) < bytes;) {
    SL_TRY(Await(socket.fd(), /*writing=*/true, start + kTransferPatience));
    if (::sendfile(socket.fd(), file.get(), &sent, bytes - sent) < 0 && errno != EAGAIN) {
      return ErrnoError(ErrorCode::kUnavailable, address);
    }
  }
  std::array<uint8_t, 1> acknowledgement{};
  SL_TRY(ReadAll(socket, acknowledgement, start + kTransferPatience));
  std::cout << fmt::format(R"({{"seconds": {:.6f}}})", SecondsSince(start)) << '\n';
  return {};
}

Status Receive(const std::string& address, const std::string& expected_path) {
  SL_ASSIGN(const Address local, Address::Parse(address));
  SL_ASSIGN(const std::string expected, ReadWholeFile(expected_path, kMaxFileBytes));
  std::vector<uint8_t> received(expected.size());  // Its pages are touched before the clock starts.
  SL_ASSIGN(const Listener listener, Listener::Open(local));
  std::cout << "ready\n" << std::flush;
  const TimePoint deadline = Clock::now() + kTransferPatience;
  std::optional<Socket> socket;
  while (!socket) {
    SL_TRY(Await(listener.fd(), /*writing=*/false, deadline));
    SL_ASSIGN(socket, listener.Accept());
  }
  SL_TRY(ReadAll(*socket, received, deadline));
  SL_TRY(socket->Write(AsBytes("!")));
  if (std::equal(received.begin(), received.end(), AsBytes(expected).begin())) return {};
  return MakeError(ErrorCode::kCorrupt, "the bytes received differ from {}", expected_path);
}

}  // namespace stripeline::probe
