#include "cli/objects/helper_link.h"

#include <algorithm>

#include "base/version.h"
#include "cli/common/coordinator_client.h"
#include "wire/convert.h"
#include "wire/exchange.h"
#include "wire/peer.pb.h"

namespace stripeline::cli {
namespace {

// Short where other helpers can stand in.
Millis PatienceFor(const wire::ObjectCall& call) {
  const Millis for_disks = std::chrono::minutes(1);
  if (call.has_repair()) return Millis(call.repair().deadline_ms()) + for_disks;
  if (call.has_write() || call.has_keep() || call.has_record() || call.has_check())
    return for_disks;
  return std::chrono::seconds(10);
}

}  // namespace

Result<wire::ObjectReply> HelperLink::Call(wire::ObjectCall call) {
  call.set_protocol_version(kProtocolVersion);
  const std::lock_guard lock(mutex_);
  SL_TRY(broken_);
  Result<wire::ObjectReply> reply = Exchange(call);
  if (!reply.ok()) {
    channel_.reset();
    broken_ = reply.error().Within(name_);
    return broken_.error();
  }
  if (reply->has_error()) return Decode(reply->error()).Within(name_);
  return reply;
}

bool HelperLink::broken() const {
  const std::lock_guard lock(mutex_);
  return !broken_.ok();
}

Result<wire::ObjectReply> HelperLink::Exchange(const wire::ObjectCall& call) {
  if (channel_) {
    SL_TRY(channel_->Send(call));
  } else {
    SL_ASSIGN(const Address address, Address::Parse(address_));
    SL_ASSIGN(Socket socket, Socket::Dial(address, tls_));
    wire::DriverMessage first;
    first.set_object_call(call.SerializeAsString());
    SL_TRY(channel_.emplace(std::move(socket), AttemptId{}).Send(first));
  }
  wire::ObjectReply reply;
  SL_TRY(AwaitMessage(*channel_, reply, PatienceFor(call)));
  return reply;
}

Result<Helpers> LiveHelpers(const rpc::CoordinatorAddress& coordinator) {
  SL_ASSIGN(const wire::StatusReply status, FetchStatus(coordinator, {}));
  Helpers helpers;
  for (const wire::HelperStatus& each : status.helpers()) {
    if (!each.alive()) continue;
    const wire::HelperInfo& info = each.helper();
    helpers.push_back(std::make_shared<HelperLink>(info.name(), info.rack(), info.address(),
                                                   info.client_address(), coordinator.tls));
  }
  if (helpers.empty()) {
    return MakeError(ErrorCode::kUnavailable,
                     "the coordinator at {} knows no live helper; start stripeline-helper with the "
                     "settings coordinator and plain_dir",
                     ToString(coordinator.addresses));
  }
  std::sort(helpers.begin(), helpers.end(),
            [](const Helper& a, const Helper& b) { return a->name() < b->name(); });
  return helpers;
}

void DropBroken(Helpers& helpers) {
  std::erase_if(helpers, [](const Helper& helper) { return helper->broken(); });
}

}  // namespace stripeline::cli
