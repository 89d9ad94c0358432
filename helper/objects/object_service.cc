#include "helper/objects/object_service.h"

#include "base/version.h"
#include "helper/objects/object_session.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

// Tells the caller why, since it shows the reason to its user.
Status TurnAway(ControlChannel& channel, const Error& error) {
  wire::ObjectReply reply;
  *reply.mutable_error() = Encode(error);
  return channel.Send(reply);
}

}  // namespace

ObjectService::ObjectService(const std::string& plain_dir, const SessionHost& host,
                             RepairService& repairs)
    : shelf_(plain_dir.empty() ? nullptr : std::make_shared<ObjectShelf>(plain_dir)),
      host_(host),
      repairs_(repairs) {}

Status ObjectService::Handle(ControlChannel channel, const std::string& object_call) {
  // Before it takes a thread.
  if (Status allowed = channel.socket().CheckRole(Role::kReadOnly); !allowed.ok()) {
    std::ignore = TurnAway(channel, allowed.error());
    return allowed;
  }
  wire::ObjectCall first;
  if (!first.ParseFromString(object_call) || first.protocol_version() != kProtocolVersion) {
    return TurnAway(channel, MakeError(ErrorCode::kProtocol,
                                       "it speaks only protocol {}; use the CLI of its release",
                                       kProtocolVersion));
  }
  if (!shelf_) {
    return TurnAway(channel, MakeError(ErrorCode::kUnavailable,
                                       "it has no plain store; set plain_dir in its settings"));
  }
  ThreadGroup& sessions =
      channel.socket().CheckRole(Role::kAdmin).ok() ? admin_sessions_ : other_sessions_;
  auto shared = std::make_shared<ControlChannel>(std::move(channel));
  const Status started = sessions.Start([this, shared, first = std::move(first)] {
    ObjectSession(host_, shelf_, repairs_, std::move(*shared)).Run(first);
  });
  if (started.ok()) return {};
  return TurnAway(*shared, started.error().Within("it cannot serve another command now"));
}

}  // namespace stripeline
