#include "helper/peer/peer_server.h"

#include <sys/epoll.h>

#include <array>

#include "base/log.h"
#include "base/thread_group.h"
#include "wire/connection_pool.h"
#include "wire/reads.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline {
namespace {

constexpr Metrics::Series kRefused = {"stripeline_peer_refusals_total",
                                      "Connections closed for a bad, late or excess request."};
constexpr Millis kIdleLimit = 2 * ConnectionPool::kIdleLifetime;
constexpr Millis kSweepInterval{1000};
constexpr Millis kAcceptBackoff{50};
constexpr Millis kClientAcceptInterval{2};
// So much of the allowance for accepting may be used ahead.
constexpr Millis kAcceptBurst{1000};

void Register(const Fd& epoll, int fd) {
  epoll_event event{.events = EPOLLIN, .data = {.fd = fd}};
  ::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &event);
}

}  // namespace

// A step may be slow to ask for its stream, so a peer has long for its first request.
PeerServer::Rules PeerServer::Rules::ForPeers(TlsPtr tls, Millis stall_timeout) {
  return {
      std::move(tls), {TlsDemand::Kind::kCertified}, stall_timeout, kIdleLimit, kMaxControlBytes};
}

PeerServer::Rules PeerServer::Rules::ForClients(TlsPtr tls, Millis stall_timeout) {
  return {std::move(tls),    {TlsDemand::Kind::kAnyoneOrNobody},
          stall_timeout,     stall_timeout,
          kMaxReadCallBytes, kClientAcceptInterval};
}

Result<std::unique_ptr<PeerServer>> PeerServer::Listen(const Address& address, Rules rules,
                                                       Metrics& metrics) {
  SL_ASSIGN(Listener listener, Listener::Open(address));
  SL_ASSIGN(auto waker, Waker::Make());
  Fd epoll(::epoll_create1(EPOLL_CLOEXEC));
  if (!epoll.valid()) return ErrnoError(ErrorCode::kBusy, "cannot make an epoll set");
  return std::unique_ptr<PeerServer>(new PeerServer(std::move(listener), std::move(epoll),
                                                    std::move(waker), std::move(rules), metrics));
}

PeerServer::PeerServer(Listener listener, Fd epoll, std::shared_ptr<Waker> waker, Rules rules,
                       Metrics& metrics)
    : listener_(std::move(listener)),
      epoll_(std::move(epoll)),
      waker_(std::move(waker)),
      rules_(std::move(rules)),
      metrics_(metrics) {
  Register(epoll_, listener_.fd());
  Register(epoll_, waker_->fd());
}

Status PeerServer::Start(Handler handler, std::function<void()> on_sweep) {
  handler_ = std::move(handler);
  on_sweep_ = std::move(on_sweep);
  SL_ASSIGN(thread_, StartThread([this] { Serve(); }));
  return {};
}

void PeerServer::Stop() {
  stopping_ = true;
  waker_->Wake();
  if (thread_.joinable()) thread_.join();
  idle_.clear();
}

// The server's thread sleeps on until the connection's next request, or anything else, wakes it.
void PeerServer::Park(Socket socket) {
  const std::lock_guard lock(mutex_);
  Register(epoll_, socket.fd());
  if (socket.HoldsBytes()) waker_->Wake();
  parked_.push_back(std::move(socket));
}

void PeerServer::Serve() {
  std::array<epoll_event, 64> events{};
  TimePoint next_sweep;
  while (!stopping_) {
    const Millis patience = paused_until_ ? kAcceptBackoff : kSweepInterval;
    const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(),
                                   static_cast<int>(patience.count()));
    WatchParked();
    for (int i = 0; i < count; ++i) {
      const int fd = events[i].data.fd;
      if (fd == listener_.fd()) {
        AcceptWaiting();
      } else if (fd == waker_->fd()) {
        waker_->Clear();
        WatchParked();
      } else {
        Read(fd);
      }
    }
    if (paused_until_ && Clock::now() >= *paused_until_) {
      paused_until_.reset();
      Register(epoll_, listener_.fd());
    }
    if (Clock::now() >= next_sweep) {
      CloseExpired();
      if (on_sweep_) on_sweep_();
      next_sweep = Clock::now() + kSweepInterval;
    }
  }
}

void PeerServer::WatchParked() {
  std::unique_lock lock(mutex_);
  std::vector<Socket> sockets = std::exchange(parked_, {});
  lock.unlock();
  for (Socket& socket : sockets) Watch(std::move(socket), /*used=*/true);
}

void PeerServer::AcceptWaiting() {
  const TimePoint now = Clock::now();
  Result<std::optional<Socket>> accepted = listener_.Accept();
  if (!accepted.ok()) {
    Refuse(accepted.error());
    return PauseAccepting(now + kAcceptBackoff);
  }
  std::optional<Socket>& socket = *accepted;
  if (!socket) return;
  accepts_paid_until_ = std::max(accepts_paid_until_, now) + rules_.accept_interval;
  if (accepts_paid_until_ > now + kAcceptBurst) PauseAccepting(now + kAcceptBackoff);
  const Status started = socket->StartTls(rules_.tls, rules_.demand);
  if (!started.ok()) return Refuse(started.error());
  Register(epoll_, socket->fd());
  Watch(*std::move(socket), /*used=*/false);
}

void PeerServer::PauseAccepting(TimePoint until) {
  ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, listener_.fd(), nullptr);
  paused_until_ = until;
}

void PeerServer::Watch(Socket socket, bool used) {
  if (used ? idle_.size() - new_connections_ >= kMaxIdleConnections
           : new_connections_ >= kMaxNewConnections) {
    CloseOneOfMostCrowdedHost(used);
  }
  const int fd = socket.fd();
  const bool holds_bytes = socket.HoldsBytes();
  idle_.emplace(fd, Idle{ControlChannel(std::move(socket)),
                         Clock::now() + (used ? kIdleLimit : rules_.first_request_timeout), used});
  new_connections_ += used ? 0 : 1;
  if (holds_bytes) Read(fd);
}

void PeerServer::CloseOneOfMostCrowdedHost(bool used) {
  struct Host {
    size_t connections = 0;
    std::pair<TimePoint, int> oldest{TimePoint::max(), -1};
  };
  std::map<std::string_view, Host> hosts;
  for (const auto& [fd, idle] : idle_) {
    if (idle.used != used) continue;
    const std::string_view peer = idle.channel.socket().peer();
    Host& host = hosts[peer.substr(0, peer.rfind(':'))];
    ++host.connections;
    host.oldest = std::min(host.oldest, {idle.deadline, fd});
  }
  const auto most =
      std::ranges::max_element(hosts, {}, [](const auto& each) { return each.second.connections; });
  const ControlChannel closed = Remove(most->second.oldest.second);
  Refuse(MakeError(ErrorCode::kBusy, "{} is one of too many idle connections",
                   closed.socket().peer()));
}

ControlChannel PeerServer::Remove(int fd) {
  ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
  Idle idle = std::move(idle_.extract(fd).mapped());
  new_connections_ -= idle.used ? 0 : 1;
  buffered_bytes_ -= idle.channel.buffer_bytes();
  return std::move(idle.channel);
}

Result<bool> PeerServer::Receive(Idle& idle, wire::DriverMessage& message) {
  const Socket& socket = idle.channel.socket();
  if (!idle.vetted) {
    SL_ASSIGN(idle.vetted, socket.Handshake());
    if (!idle.vetted) return false;
    const bool trusted =
        socket.CheckRole(Role::kHelper).ok() || socket.CheckRole(Role::kAdmin).ok();
    idle.channel.LimitReceived(trusted ? rules_.max_message_bytes : kMaxReadCallBytes);
  }
  buffered_bytes_ -= idle.channel.buffer_bytes();
  Result<bool> received = idle.channel.Receive(message);
  buffered_bytes_ += idle.channel.buffer_bytes();
  return received;
}

void PeerServer::Read(int fd) {
  const auto entry = idle_.find(fd);
  if (entry == idle_.end()) return;
  Idle& idle = entry->second;
  wire::DriverMessage message;
  const Result<bool> received = Receive(idle, message);
  if (received.ok() && !*received) {
    if (idle.channel.mid_message() || idle.channel.socket().HoldsBytes()) {
      idle.deadline = std::min(idle.deadline, Clock::now() + rules_.stall_timeout);
    }
    while (buffered_bytes_ > kMaxBufferedBytes) CloseLargest();
    return;
  }
  ControlChannel channel = Remove(fd);
  const std::string peer = channel.socket().peer();
  if (received.ok()) {
    const std::optional<Principal> principal = channel.socket().principal();
    const Status handled = handler_(std::move(channel), std::move(message));
    if (!handled.ok()) Refuse(handled.error(), peer, principal);
  } else if (received.error().code != ErrorCode::kUnavailable) {
    Refuse(received.error().Within(peer), peer);
  }
}

void PeerServer::CloseLargest() {
  const auto bytes = [](const auto& entry) { return entry.second.channel.buffer_bytes(); };
  const ControlChannel largest = Remove(std::ranges::max_element(idle_, {}, bytes)->first);
  Refuse(MakeError(ErrorCode::kBusy, "{} had the largest of too many unfinished messages",
                   largest.socket().peer()));
}

void PeerServer::CloseExpired() {
  const TimePoint now = Clock::now();
  for (auto next = idle_.begin(); next != idle_.end();) {
    const auto entry = next++;
    if (entry->second.deadline < now) Remove(entry->first);
  }
}

void PeerServer::Refuse(const Error& error, const std::string& peer,
                        const std::optional<Principal>& principal) {
  metrics_.Count(kRefused, 1, {{"reason", std::string(ErrorName(error.code))}});
  if (IsCertificateRefusal(error.code)) {
    return AuditAs(principal, {.from = peer, .action = "connect", .outcome = error});
  }
  if (Clock::now() < next_warning_) return;
  next_warning_ = Clock::now() + kSweepInterval;
  Log(LogLevel::kWarning, "closed a connection: {}", error.message);
}

}  // namespace stripeline
