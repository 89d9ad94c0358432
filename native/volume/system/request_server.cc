#include "volume/system/request_server.h"

#include "base/version.h"
#include "update/volume_layout.h"
#include "wire/connection_pool.h"
#include "wire/convert.h"
#include "wire/tls/daemon_tls.h"

namespace stripeline::volume {
namespace {

constexpr size_t kMaxClientMessageBytes = update::kMaxAccessBytes + kPageBytes;
constexpr size_t kMaxPeerCalls = 65'536;

Role RoleFor(const Request& request) {
  if (request.has_read() || request.has_locate()) return Role::kReadOnly;
  return request.call_case() < Request::kAppend ? Role::kAdmin : Role::kHelper;
}

// Nothing for what is routine.
std::optional<AuditEvent> EventOf(const Request& request, bool refused) {
  const std::string volume = fmt::format("{:016x}", request.volume());
  if (request.has_create()) {
    return AuditEvent{.action = "volume-create", .arguments = request.create().name()};
  }
  if (request.has_remove()) return AuditEvent{.action = "volume-delete", .arguments = volume};
  if (request.has_salvage()) return AuditEvent{.action = "volume-salvage", .arguments = volume};
  if (refused) return AuditEvent{.action = "volume-access", .arguments = volume};
  return std::nullopt;
}

}  // namespace

void RequestServer::Accept(Socket socket, const std::string& greeting) {
  wire::volume::Greeting theirs;
  wire::volume::Greeting ours = GreetingFrom(rack_);
  if (!theirs.ParseFromString(greeting) || theirs.protocol_version() != kProtocolVersion) {
    *ours.mutable_error() = Encode(
        MakeError(ErrorCode::kProtocol,
                  "it speaks only protocol {}; use the programs of its release", kProtocolVersion));
  }
  const auto caller = std::make_shared<Caller>();
  caller->is_client = theirs.rack().empty() || !socket.CheckRole(Role::kHelper).ok();
  caller->crosses_racks = theirs.rack() != rack_;
  const auto clients =
      std::ranges::count_if(callers_, [](const auto& each) { return each.second->is_client; });
  if (caller->is_client && std::cmp_greater_equal(clients, kMaxClientLinks)) {
    *ours.mutable_error() = Encode(MakeError(
        ErrorCode::kBusy, "it has its limit of {} connections from clients", kMaxClientLinks));
  }
  const auto link = caller->link = std::make_shared<Link>(
      loop_, std::move(socket), caller->is_client ? kMaxClientMessageBytes : kMaxMessageBytes);
  callers_[link.get()] = caller;
  link->Start({[this](Link& from, uint64_t call, ByteView message) {
                 return Take(callers_.at(&from), call, message);
               },
               [this](Link& closed, const Error& /*cause*/) { callers_.erase(&closed); }});
  link->Send(0, ours);
  if (ours.has_error()) link->Close(stripeline::Decode(ours.error()));
}

Status RequestServer::Take(const std::shared_ptr<Caller>& caller, uint64_t call, ByteView message) {
  // A client has one call at a time on a link, which bounds what it can make this helper hold.
  if (caller->is_client ? caller->serving + caller->link->unsent_bytes() > 0
                        : caller->serving >= kMaxPeerCalls) {
    return Malformed("too many calls at once");
  }
  Request request;
  if (!request.ParseFromArray(message.data(), static_cast<int>(message.size()))) {
    return Malformed("a request");
  }
  loop_.executor().Spawn(Serve(caller, call, std::move(request)));
  return {};
}

Task<Status> RequestServer::Serve(std::shared_ptr<Caller> caller, uint64_t call, Request request) {
  const Socket& socket = caller->link->socket();
  const Status allowed = socket.CheckRole(RoleFor(request));
  std::optional<AuditEvent> event = EventOf(request, !allowed.ok());
  std::optional<Principal> principal;
  if (event) {
    event->from = socket.peer();
    principal = socket.principal();
  }
  const bool is_ping = request.has_ping();
  const Millis leisure(caller->crosses_racks ? request.fetch().leisure_ms() : 0);
  ++caller->serving;
  Result<Reply> outcome = Reply();
  if (allowed.ok()) {
    outcome = co_await handler_(std::move(request));
  } else {
    outcome = allowed.error();
  }
  --caller->serving;
  if (event) {
    if (!outcome.ok()) event->outcome = outcome.error();
    AuditAs(principal, *std::move(event));
  }
  const size_t bytes =
      caller->link->Send(call, Wrap(std::move(outcome)), std::min(leisure, kMaxLeisure));
  if (!caller->is_client) traffic_.Count(is_ping, caller->crosses_racks, bytes);
  co_return Status();
}

void RequestServer::CloseIdle() {
  for (const auto& [link, caller] : std::map(callers_)) {
    if (caller->serving == 0 &&
        loop_.executor().Now() > link->last_heard() + 2 * ConnectionPool::kIdleLifetime) {
      link->Close(MakeError(ErrorCode::kTimedOut, "the link was idle"));
    }
  }
}

}  // namespace stripeline::volume
