#include "qfs-shim/relay.h"

#include "base/log.h"
#include "qfs-shim/conversation.h"

namespace stripeline::qfs {
namespace {

constexpr Millis kAcceptPause{200};

// Returns why the link has ended.
Error PumpBothWays(Link& link, const Link::Filter& from_chunkserver,
                   const Link::Filter& from_metaserver) {
  Result<std::thread> back =
      StartThread([&] { link.Pump(Link::Side::kChunkserver, from_chunkserver); });
  if (!back.ok()) return back.error();
  Error ending = link.Pump(Link::Side::kMetaserver, from_metaserver);
  back->join();
  return ending;
}

}  // namespace

Result<std::unique_ptr<Service>> Relay::Start(const RelaySettings& settings) {
  SL_ASSIGN(std::shared_ptr<Waker> stop, Waker::Make());
  auto relay = std::make_unique<Relay>(settings, std::move(stop));
  if (settings.relay_clients) {
    const Status open = relay->Listen({settings.listen.host, settings.client_port}, Port::kClients);
    if (!open.ok()) {
      return MakeError(open.error().code,
                       "{}; on the metaserver's own host, set relay_clients = false",
                       open.error().message);
    }
  }
  SL_TRY(relay->Listen(settings.listen, Port::kChunkservers));
  SL_TRY(relay->services_.Start([self = relay.get()] { self->attachment_.Run(); }));
  return {std::move(relay)};
}

Relay::~Relay() {
  stopping_ = true;
  stop_->Wake();
  attachment_.Stop();
  services_.Join();
  {
    const std::lock_guard lock(mutex_);
    for (const std::shared_ptr<Link>& link : links_) link->Close();
  }
  client_threads_.Join();
  chunkserver_threads_.Join();
}

Status Relay::Listen(const Address& address, Port port) {
  SL_ASSIGN(Listener opened, Listener::Open(address));
  return services_.Start([this, port, listener = std::make_shared<Listener>(std::move(opened))] {
    while (!stopping_) {
      const Status accepted = Accept(*listener, port);
      WaitSet waits(accepted.ok() ? TimePoint::max() : Clock::now() + kAcceptPause);
      if (accepted.ok()) {
        waits.Readable(listener->fd());
      } else {
        Log(LogLevel::kWarning, "cannot relay a connection: {}", accepted.error().message);
      }
      waits.Readable(stop_->fd());
      waits.Wait();
    }
  });
}

Status Relay::Accept(const Listener& listener, Port port) {
  SL_ASSIGN(std::optional<Socket> near, listener.Accept());
  if (!near) return {};
  const bool for_clients = port == Port::kClients;
  SL_ASSIGN(Socket far,
            Socket::Dial(for_clients ? Address{settings_.metaserver.host, settings_.client_port}
                                     : settings_.metaserver));
  const auto link = std::make_shared<Link>(*std::move(near), std::move(far));
  const std::lock_guard lock(mutex_);
  SL_TRY((for_clients ? client_threads_ : chunkserver_threads_).Start([this, link, port] {
    Serve(link, port);
    const std::lock_guard erasing(mutex_);
    links_.erase(link);
  }));
  links_.insert(link);
  return {};
}

void Relay::Serve(const std::shared_ptr<Link>& link, Port port) {
  if (port == Port::kClients) {
    PumpBothWays(*link, nullptr, nullptr);
    return;
  }
  Conversation conversation(link, settings_, attachment_);
  const Error ending = PumpBothWays(
      *link, [&](const Message& message) { return conversation.FromChunkserver(message); },
      [&](const Message& message) { return conversation.FromMetaserver(message); });
  Log(LogLevel::kInfo, "the chunkserver's link has ended: {}", ending.message);
}

}  // namespace stripeline::qfs
