#include "helper/peer/participant_service.h"

#include "base/version.h"

namespace stripeline {

Status ParticipantService::Handle(ControlChannel channel, wire::DriverMessage first) {
  const wire::Pull& pull = first.pull();
  if (first.has_pull() && pull.protocol_version() == kProtocolVersion) {
    const bool ordered = pull.has_ordered_label();
    const StreamKey key{channel.attempt(), ordered, ordered ? pull.ordered_label() : pull.stream()};
    return host_.engine.exchange.Pull(key, std::move(channel).TakeSocket());
  }
  // It has crossed a `finished` that ended its session, so its driver hangs up too.
  if (first.has_alive() || first.has_end()) return {};
  if (!first.has_prepare()) {
    return MakeError(ErrorCode::kProtocol, "{} began with neither a plan nor a pull of protocol {}",
                     channel.socket().peer(), kProtocolVersion);
  }
  SL_ASSIGN(auto waker, Waker::Make());
  auto session = std::make_shared<Session>(host_, std::move(channel), std::move(waker));
  const Status started = sessions_.Start([this, session, first = std::move(first)] {
    if (std::optional<Socket> socket = session->Run(first.prepare())) {
      server_.Park(*std::move(socket));
    }
  });
  if (!started.ok()) return started.error().Within("cannot take another plan");
  return {};
}

}  // namespace stripeline
