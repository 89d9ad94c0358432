#include "fuzz/canned_server.h"

#include <poll.h>

#include <array>
#include <mutex>
#include <thread>
#include <utility>

#include "fuzz/parser.h"
#include "wire/socket.h"

namespace stripeline::fuzz {
namespace {

class CannedServer {
 public:
  CannedServer() {
    std::thread([this] {
      while (true) ServeOne();
    }).detach();
  }

  std::string Exchange(std::string answer) {
    const std::lock_guard lock(mutex_);
    return std::exchange(answer_, std::move(answer));
  }

  Address address() const { return {kHost, listener_.port()}; }

 private:
  static constexpr const char* kHost = "127.0.0.1";

  void ServeOne() {
    pollfd wanted{.fd = listener_.fd(), .events = POLLIN};
    ::poll(&wanted, 1, -1);
    const std::optional<Socket> caller = Must(listener_.Accept());
    std::array<uint8_t, 4 * kKiB> request{};
    const TimePoint deadline = Clock::now() + Millis(10'000);
    if (caller && ReadSome(*caller, request, deadline).ok()) {
      std::ignore = WriteAll(*caller, AsBytes(Exchange("")), deadline);
    }
  }

  const Listener listener_ = Must(Listener::Open({kHost, 0}));
  std::mutex mutex_;
  std::string answer_;
};

}  // namespace

Address ServerThatAnswers(std::string bytes) {
  static auto* const kServer = new CannedServer;  // Its thread outlives any static.
  kServer->Exchange(std::move(bytes));
  return kServer->address();
}

}  // namespace stripeline::fuzz
