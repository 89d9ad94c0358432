#include "helper/peer/peer_server.h"

#include <sys/epoll.h>

#include <array>

#include "base/log.h"
#include "base/thread_group.h"
#include "wire/connection_pool.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kRefused = {"stripeline_peer_refusals_total",
                                      "Connections closed for a bad, late or excess request."};
constexpr Millis kSweepInterval{1000};
constexpr Millis kAcceptBackoff{50};

void Register(const Fd& epoll, int fd) {
  epoll_event event{.events = EPOLLIN, .data = {.fd = fd}};
  ::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &event);
}

}  // namespace

Result<std::unique_ptr<PeerServer>> PeerServer::Listen(const Address& address, Millis stall_timeout,
                                                       Metrics& metrics) {
  SL_ASSIGN(Listener listener, Listener::Open(address));
  SL_ASSIGN(auto waker, Waker::Make());
  Fd epoll(::epoll_create1(EPOLL_CLOEXEC));
  if (!epoll.valid()) return ErrnoError(ErrorCode::kBusy, "cannot make an epoll set");
  return std::unique_ptr<PeerServer>(new PeerServer(std::move(listener), std::move(epoll),
                                                    std::move(waker), stall_timeout, metrics));
}

PeerServer::PeerServer(Listener listener, Fd epoll, std::shared_ptr<Waker> waker,
                       Millis stall_timeout, Metrics& metrics)
    : listener_(std::move(listener)),
      epoll_(std::move(epoll)),
      waker_(std::move(waker)),
      stall_timeout_(stall_timeout),
      metrics_(metrics) {
  Register(epoll_, listener_.fd());
  Register(epoll_, waker_->fd());
}

Status PeerServer::Start(Handler handler) {
  handler_ = std::move(handler);
  SL_ASSIGN(thread_, StartThread([this] { Serve(); }));
  return {};
}

void PeerServer::Stop() {
  stopping_ = true;
  waker_->Wake();
  if (thread_.joinable()) thread_.join();
  idle_.clear();
}

void PeerServer::Park(Socket socket) {
  const std::lock_guard lock(mutex_);
  parked_.push_back(std::move(socket));
  waker_->Wake();
}

void PeerServer::Serve() {
  std::array<epoll_event, 64> events{};
  TimePoint next_sweep;
  while (!stopping_) {
    const int count =
        ::epoll_wait(epoll_.get(), events.data(), events.size(), kSweepInterval.count());
    for (int i = 0; i < count; ++i) {
      const int fd = events[i].data.fd;
      if (fd == listener_.fd()) {
        AcceptWaiting();
      } else if (fd == waker_->fd()) {
        waker_->Clear();
        const std::lock_guard lock(mutex_);
        for (Socket& socket : std::exchange(parked_, {})) Watch(std::move(socket));
      } else {
        Read(fd);
      }
    }
    if (Clock::now() >= next_sweep) {
      CloseExpired();
      next_sweep = Clock::now() + kSweepInterval;
    }
  }
}

void PeerServer::AcceptWaiting() {
  auto accepted = listener_.Accept();
  if (!accepted.ok()) {
    Refuse(accepted.error());
    std::this_thread::sleep_for(kAcceptBackoff);  // The listener stays readable meanwhile.
  } else if (*accepted) {
    Watch(std::move(**accepted));
  }
}

void PeerServer::Watch(Socket socket) {
  if (idle_.size() >= kMaxIdleConnections) {
    // The longest idle one is the least likely to be missed.
    idle_.erase(std::min_element(idle_.begin(), idle_.end(), [](const auto& a, const auto& b) {
      return a.second.deadline < b.second.deadline;
    }));
  }
  const int fd = socket.fd();
  Register(epoll_, fd);
  idle_.emplace(fd, Idle{ControlChannel(std::move(socket)),
                         Clock::now() + 2 * ConnectionPool::kIdleLifetime});
}

void PeerServer::Read(int fd) {
  const auto entry = idle_.find(fd);
  if (entry == idle_.end()) return;
  Idle& idle = entry->second;
  wire::DriverMessage message;
  const Result<bool> received = idle.channel.Receive(message);
  if (received.ok() && !*received) {
    if (idle.channel.mid_message()) {
      idle.deadline = std::min(idle.deadline, Clock::now() + stall_timeout_);
    }
    return;
  }
  ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
  ControlChannel channel = std::move(idle.channel);
  idle_.erase(entry);
  if (received.ok()) {
    const Status handled = handler_(std::move(channel), std::move(message));
    if (!handled.ok()) Refuse(handled.error());
  } else if (received.error().code != ErrorCode::kUnavailable) {
    Refuse(received.error().Within(channel.socket().peer()));
  }
}

void PeerServer::CloseExpired() {
  const TimePoint now = Clock::now();
  std::erase_if(idle_, [now](const auto& entry) { return entry.second.deadline < now; });
}

void PeerServer::Refuse(const Error& error) {
  metrics_.Count(kRefused, 1, {{"reason", std::string(ErrorName(error.code))}});
  if (Clock::now() < next_warning_) return;
  next_warning_ = Clock::now() + kSweepInterval;
  Log(LogLevel::kWarning, "closed a connection: {}", error.message);
}

}  // namespace stripeline
