#include "coordinator/serving/connection_gate.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>

#include "base/audit.h"
#include "base/thread_group.h"
#include "coordinator/limits.h"
#include "rpc/first_bytes.h"

namespace stripeline::coordinator {
namespace {

constexpr int kRoundsPerSecond = 10;
constexpr Millis kRound(1000 / kRoundsPerSecond);
constexpr size_t kOtherDescriptors = 256;

constexpr Metrics::Series kConnections{"stripeline_coordinator_connections",
                                       "Open connections, by whether they have made a call."};
constexpr Metrics::Series kDropped{"stripeline_coordinator_connections_dropped_total",
                                   "Connections that the coordinator ended, by cause."};

bool Watch(const Fd& events, int operation, int descriptor, uint32_t what) {
  epoll_event event{.events = what, .data = {.fd = descriptor}};
  return ::epoll_ctl(events.get(), operation, descriptor, &event) == 0;
}

void AuditRefusal(const Address& peer, Error error) {
  Audit(
      {.from = peer.ToString(), .action = "connect", .outcome = std::move(error), .refused = true});
}

}  // namespace

ConnectionGate::Limits ConnectionGate::Limits::OfThisProcess() {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  // Each connection takes two.
  const size_t room =
      (std::max<size_t>(descriptors.rlim_cur, 2 * kOtherDescriptors) - kOtherDescriptors) / 2;
  const size_t strangers = std::min(kMaxStrangers, room / 4);
  return {strangers, std::min(kMaxKnownConnections, room - strangers), kStrangerPatience};
}

Address ConnectionGate::PeerNamed(std::string text) {
  constexpr std::string_view kMapped = "::ffff:";
  if (const size_t scope = text.find('%'); scope != std::string::npos) {
    text.erase(scope, text.find(']') - scope);
  }
  const Result<Address> parsed = Address::Parse(text);
  Address peer = parsed.ok() ? *parsed : Address{text, 0};
  if (peer.host.starts_with(kMapped)) peer.host.erase(0, kMapped.size());
  return peer;
}

void ConnectionGate::Pool::Add(const Connection& connection) {
  descriptors_by_host[connection.peer.host][connection.arrived] = connection.socket.fd();
  ++size;
}

void ConnectionGate::Pool::Remove(const Connection& connection) {
  const auto host = descriptors_by_host.find(connection.peer.host);
  host->second.erase(connection.arrived);
  if (host->second.empty()) descriptors_by_host.erase(host);
  --size;
}

const std::map<TimePoint, int>& ConnectionGate::Pool::MostCrowdedHost() const {
  const auto count = [](const auto& host) { return host.second.size(); };
  return std::ranges::max_element(descriptors_by_host, {}, count)->second;
}

Result<std::unique_ptr<ConnectionGate>> ConnectionGate::Open(const Address& listen, bool tls,
                                                             Limits limits, Metrics& metrics) {
  SL_ASSIGN(Listener listener, Listener::Open(listen));
  SL_ASSIGN(std::shared_ptr<Waker> stop, Waker::Make());
  Fd events(::epoll_create1(EPOLL_CLOEXEC));
  if (!events.valid()) return ErrnoError(ErrorCode::kBusy, "cannot watch connections");
  return std::unique_ptr<ConnectionGate>(new ConnectionGate(std::move(listener), std::move(events),
                                                            std::move(stop), tls, limits, metrics));
}

ConnectionGate::ConnectionGate(Listener listener, Fd events, std::shared_ptr<Waker> stop, bool tls,
                               Limits limits, Metrics& metrics)
    : listener_(std::move(listener)),
      events_(std::move(events)),
      stop_(std::move(stop)),
      tls_(tls),
      limits_(limits),
      metrics_(metrics) {}

ConnectionGate::~ConnectionGate() { Stop(); }

Status ConnectionGate::Start(HandOver hand_over) {
  hand_over_ = std::move(hand_over);
  SL_ASSIGN(thread_, StartThread([this] { Run(); }));
  return {};
}

void ConnectionGate::Stop() {
  stop_->Wake();
  if (thread_.joinable()) thread_.join();
}

void ConnectionGate::Vouch(const Address& peer) {
  const std::lock_guard lock(mutex_);
  const auto stranger = strangers_by_peer_.extract({peer.host, peer.port});
  if (stranger.empty()) return;
  Connection& connection = connections_.at(stranger.mapped());
  strangers_.Remove(connection);
  known_.Add(connection);
  connection.known = true;
}

void ConnectionGate::Run() {
  TimePoint round_end = Clock::now();
  int allowance = 0;
  while (true) {
    WaitSet waits(round_end);
    waits.Readable(stop_->fd());
    waits.Readable(events_.get());
    if (allowance > 0) waits.Readable(listener_.fd());
    waits.Wait();
    if (waits.Fired(stop_->fd())) return;
    HandleEvents();
    if (waits.Fired(listener_.fd()) && !AcceptSome(allowance)) allowance = 0;

    const std::lock_guard lock(mutex_);
    // The newest go, so that those who have long been at work stay.
    while (known_.size > limits_.known) Drop(known_.MostCrowdedHost().rbegin()->second, "crowded");
    if (Clock::now() < round_end) continue;
    round_end = Clock::now() + kRound;
    allowance = kMaxAcceptsPerSecond / kRoundsPerSecond;
    DropLateStrangers();
    metrics_.Set(kConnections, static_cast<double>(strangers_.size), {{"state", "new"}});
    metrics_.Set(kConnections, static_cast<double>(known_.size), {{"state", "known"}});
  }
}

bool ConnectionGate::AcceptSome(int& allowance) {
  for (; allowance > 0; --allowance) {
    Result<std::optional<Socket>> accepted = listener_.Accept();
    if (!accepted.ok()) return false;
    std::optional<Socket>& socket = *accepted;
    if (!socket) break;
    Admit(*std::move(socket));
  }
  return true;
}

void ConnectionGate::Admit(Socket socket) {
  const int descriptor = socket.fd();
  if (!Watch(events_, EPOLL_CTL_ADD, descriptor, EPOLLIN)) return;
  const Address peer = PeerNamed(socket.peer());
  const std::lock_guard lock(mutex_);
  if (const auto twin = strangers_by_peer_.find({peer.host, peer.port});
      twin != strangers_by_peer_.end()) {
    Drop(twin->second, "crowded");
  }
  // No two arrive at one time, since that is their key.
  last_arrival_ = std::max(Clock::now(), last_arrival_ + Clock::duration(1));
  strangers_.Add(
      connections_.emplace(descriptor, Connection{std::move(socket), peer, last_arrival_})
          .first->second);
  strangers_by_peer_[{peer.host, peer.port}] = descriptor;
  if (strangers_.size > limits_.strangers) {
    Drop(strangers_.MostCrowdedHost().begin()->second, "crowded");
  }
}

// Only this thread adds and removes connections, so it can look them up without the lock.
void ConnectionGate::HandleEvents() {
  std::array<epoll_event, 64> events{};
  const int count = ::epoll_wait(events_.get(), events.data(), events.size(), 0);
  for (int i = 0; i < count; ++i) {
    Connection& connection = connections_.at(events[i].data.fd);
    if (!connection.handed_over) {
      Greet(connection);
      continue;
    }
    const std::lock_guard lock(mutex_);
    Forget(connection.socket.fd());
  }
}

void ConnectionGate::Greet(Connection& connection) {
  const int descriptor = connection.socket.fd();
  uint8_t first = 0;
  const ssize_t count = ::recv(descriptor, &first, 1, MSG_PEEK);
  if (count < 0 && errno == EAGAIN) return;
  if (count > 0 && (!tls_ || first == kTlsHandshakeRecord)) {
    const int copy = ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0) {
      Watch(events_, EPOLL_CTL_MOD, descriptor, EPOLLRDHUP);
      connection.handed_over = true;
      hand_over_(copy);
      return;
    }
  } else if (count > 0) {
    rpc::RefusePlaintext(connection.socket);
    AuditRefusal(connection.peer, {ErrorCode::kCertificateMissing, "it does not use TLS"});
    metrics_.Count(kDropped, 1, {{"cause", "plaintext"}});
  }
  const std::lock_guard lock(mutex_);
  Forget(descriptor);
}

void ConnectionGate::DropLateStrangers() {
  const TimePoint limit = Clock::now() - limits_.stranger_patience;
  std::vector<int> late;
  for (const auto& [peer, descriptor] : strangers_by_peer_) {
    if (connections_.at(descriptor).arrived < limit) late.push_back(descriptor);
  }
  for (const int descriptor : late) Drop(descriptor, "silent");
}

void ConnectionGate::Drop(int descriptor, const char* cause) {
  ::shutdown(descriptor, SHUT_RDWR);
  metrics_.Count(kDropped, 1, {{"cause", cause}});
  Forget(descriptor);
}

void ConnectionGate::Forget(int descriptor) {
  // Closing would not do this while gRPC's copy is open.
  Watch(events_, EPOLL_CTL_DEL, descriptor, 0);
  const auto entry = connections_.extract(descriptor);
  const Connection& connection = entry.mapped();
  (connection.known ? known_ : strangers_).Remove(connection);
  if (!connection.known) strangers_by_peer_.erase({connection.peer.host, connection.peer.port});
}

}  // namespace stripeline::coordinator
