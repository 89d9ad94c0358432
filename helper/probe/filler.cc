#include "helper/probe/filler.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <random>
#include <vector>

#include "base/bytes.h"
#include "base/wait.h"

namespace stripeline {
namespace {

using Micros = std::chrono::microseconds;

constexpr uint64_t kMaxBytes = 32 * kMiB;
constexpr size_t kFillerPieceBytes = 256 * kKiB;
constexpr Micros kShortest = Millis(300);
constexpr Micros kLongest = Millis(2000);
constexpr int kRoundTrips = 20;
constexpr Millis kPoll{10};
// The kernel counts its waits in ticks, which say nothing about a shorter stretch.
constexpr Millis kShortestSaturation{50};
constexpr double kSaturatedShare = 0.8;

// The kernel's view of the connection. One too old to keep these figures leaves them at zero.
struct Mark {
  explicit Mark(const Socket& socket) {
    socklen_t length = sizeof(info);
    ::getsockopt(socket.fd(), IPPROTO_TCP, TCP_INFO, &info, &length);
  }

  TimePoint time = Clock::now();
  tcp_info info{};
};

// Random, so that a link that compresses gains nothing.
std::vector<uint8_t> MakePiece() {
  std::minstd_rand random;
  std::vector<uint8_t> piece(kFillerPieceBytes);
  std::generate(piece.begin(), piece.end(), random);
  return piece;
}

Result<Throughput> Between(const Mark& first, const Mark& last) {
  const double seconds = std::chrono::duration<double>(last.time - first.time).count();
  // Segments that arrived behind a lost one count, which acknowledged bytes would leave out.
  const uint64_t segments = last.info.tcpi_delivered - first.info.tcpi_delivered;
  const uint64_t bytes = segments > 0 ? segments * last.info.tcpi_snd_mss
                                      : last.info.tcpi_bytes_acked - first.info.tcpi_bytes_acked;
  if (bytes == 0 || seconds <= 0) return MakeError(ErrorCode::kTimedOut, "nothing got through");
  const auto on_network = [](const Mark& mark) {
    return static_cast<double>(mark.info.tcpi_busy_time - mark.info.tcpi_rwnd_limited) / 1e6;
  };
  return Throughput{static_cast<double>(bytes) / seconds,
                    last.time - first.time >= kShortestSaturation &&
                        on_network(last) - on_network(first) >= kSaturatedShare * seconds};
}

}  // namespace

Result<Throughput> SendFiller(const Socket& socket, const std::function<bool()>& must_stop) {
  const linger drop_at_close{1, 0};
  ::setsockopt(socket.fd(), SOL_SOCKET, SO_LINGER, &drop_at_close, sizeof(drop_at_close));
  static const std::vector<uint8_t> piece = MakePiece();
  const Mark start(socket);
  const Micros duration =
      std::clamp(kRoundTrips * Micros(start.info.tcpi_rtt), kShortest, kLongest);

  // The first quarter, in which TCP finds its pace and queues fill, is not measured.
  std::optional<Mark> warm;
  for (uint64_t sent = 0; sent < kMaxBytes && Clock::now() < start.time + duration;) {
    if (must_stop()) return MakeError(ErrorCode::kBusy, "the helper has other work");
    if (!warm && (sent >= kMaxBytes / 4 || Clock::now() >= start.time + duration / 4)) {
      warm.emplace(socket);
    }
    SL_ASSIGN(const size_t count, socket.Write(ByteView(piece).subspan(sent % kFillerPieceBytes)));
    sent += count;
    if (count > 0) continue;
    WaitSet waits(Clock::now() + kPoll);
    socket.AwaitWrite(waits);
    waits.Wait();
  }
  return Between(warm.value_or(start), Mark(socket));
}

void DiscardFiller(const Socket& socket, const std::function<bool()>& must_stop) {
  const TimePoint deadline = Clock::now() + 2 * kLongest;
  std::vector<uint8_t> piece(kFillerPieceBytes);
  for (uint64_t received = 0; received <= kMaxBytes && Clock::now() < deadline && !must_stop();) {
    const Result<size_t> count = socket.Read(piece);
    if (!count.ok()) return;
    received += *count;
    if (*count > 0) continue;
    WaitSet waits(Clock::now() + kPoll);
    socket.AwaitRead(waits);
    waits.Wait();
  }
}

}  // namespace stripeline
