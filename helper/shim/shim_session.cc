#include "helper/shim/shim_session.h"

#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "wire/convert.h"

namespace stripeline {
namespace {

constexpr size_t kMaxTextBytes = 200;
constexpr Millis kMaxSilenceLimit = std::chrono::minutes(10);

}  // namespace

void ShimSession::Run() {
  Status outcome = Greet();
  if (outcome.ok()) outcome = Serve();
  const bool routine = outcome.error().code == ErrorCode::kUnavailable && !seat_;
  Log(routine ? LogLevel::kDebug : LogLevel::kWarning, "{} has left: {}",
      seat_ ? "the DataNode" : "a local client", outcome.error().message);
  Leave();
}

Status ShimSession::Greet() {
  SL_ASSIGN(const wire::ShimMessage first, link_->Receive(Clock::now() + host_.stall_timeout));
  Status accepted = Accept(first.hello());
  wire::HelperMessage reply;
  reply.set_call(first.call());
  reply.mutable_welcome()->set_protocol_version(kProtocolVersion);
  reply.mutable_welcome()->set_helper_name(host_.identity.name());
  reply.mutable_welcome()->set_tls(host_.has_tls);
  if (!accepted.ok()) *reply.mutable_welcome()->mutable_refusal() = Encode(accepted.error());
  SL_TRY(link_->Send(reply));
  if (seat_) {
    subscription_ =
        host_.ledger.Subscribe([this](const HeldLedger::Records& records) { TellHeld(records); });
    if (!IsExposed(first.hello())) {
      first.hello().store() == "qfs" ? host_.qfs.SetRelay(link_) : host_.hdfs.SetPlugin(link_);
    }
    host_.coordinator.Nudge();
  }
  return accepted;
}

Status ShimSession::Accept(const wire::Hello& hello) {
  if (hello.protocol_version() != kProtocolVersion) {
    return MakeError(ErrorCode::kProtocol,
                     "the first message must be a hello of protocol {}, not {}", kProtocolVersion,
                     hello.protocol_version());
  }
  if (!hello.has_datanode()) return {};
  const wire::Node& node = hello.datanode();
  SL_ASSIGN(const Address address, Address::Parse(node.datanode_address()));
  if (node.id().empty() || node.id().size() > kMaxTextBytes) {
    return MakeError(ErrorCode::kProtocol, "a DataNode's id has 1 to {} bytes", kMaxTextBytes);
  }
  seat_ = std::unique_lock(host_.datanode_seat, std::try_to_lock);
  if (!seat_) {
    return MakeError(ErrorCode::kBusy,
                     "a DataNode is attached already; give each its own helper and socket");
  }
  std::string stock_reason(Clipped(hello.stock_reason(), kMaxTextBytes));
  if (IsExposed(hello)) {
    if (stock_reason.empty()) stock_reason = "secure_cluster";
    Log(LogLevel::kWarning,
        "the DataNode has {:.100}, which plaintext would bypass; set tls_ca, tls_certificate and "
        "tls_key",
        hello.protection());
  }
  host_.identity.SetDataNode(
      Identity::DataNode{node.id(), address, stock_reason,
                         std::min(Millis(hello.silence_limit_ms()), kMaxSilenceLimit)});
  Log(LogLevel::kInfo, "DataNode {} at {} is attached ({:.100}){}{}", node.id(), address.ToString(),
      hello.software(), stock_reason.empty() ? "" : ", but stays stock: ", stock_reason);
  return {};
}

bool ShimSession::IsExposed(const wire::Hello& hello) const {
  return !hello.protection().empty() && !host_.has_tls;
}

Status ShimSession::Serve() {
  while (true) {
    SL_ASSIGN(const wire::ShimMessage message, link_->Receive(TimePoint::max()));
    const auto repair = repairs_.find(message.call());
    const std::shared_ptr<JobControl> control =
        repair == repairs_.end() ? nullptr : repair->second.lock();
    if (message.has_ping()) {
      SL_TRY(AnswerPing(message));
    } else if (message.has_namenode() && seat_) {
      host_.coordinator.Relay(message.namenode());
    } else if (message.has_repair() && !control) {
      StartRepair(message.call(), message.repair());
    } else if (message.has_grant()) {
      if (control) control->Grant(message.grant().offset());
    } else if (message.has_cancel()) {
      if (control) control->Cancel();
    } else {
      return MakeError(ErrorCode::kProtocol, "its call {} is unknown or out of turn",
                       message.call());
    }
  }
}

Status ShimSession::AnswerPing(const wire::ShimMessage& message) {
  wire::HelperMessage reply;
  reply.set_call(message.call());
  wire::Pong& pong = *reply.mutable_pong();
  if (seat_) {
    host_.hdfs.CloseIdleBlocks(Clock::now());
    if (host_.tallies.SetShimTally(message.ping().tally())) host_.coordinator.Nudge();
    for (const wire::RepairRecord& record : message.ping().records())
      host_.coordinator.Report(record);
    if (const auto query = host_.coordinator.TakeQuery()) *pong.mutable_query() = *query;
  }
  for (const auto& [call, repair] : repairs_) {
    const std::shared_ptr<JobControl> control = repair.lock();
    if (control) (*pong.mutable_staged_bytes())[call] = control->staged_bytes;
  }
  return link_->Send(reply);
}

void ShimSession::StartRepair(uint64_t call, const wire::RepairRequest& request) {
  std::erase_if(repairs_, [](const auto& entry) { return entry.second.expired(); });
  const auto reply = [link = link_, call](const wire::RepairResult& result) {
    wire::HelperMessage message;
    message.set_call(call);
    *message.mutable_repair_result() = result;
    std::ignore = link->Send(message);  // A failure closes the link, which the shim takes as one.
  };
  repairs_[call] = host_.repairs.Submit(request, {seat_.owns_lock(), reply});
}

void ShimSession::TellHeld(const HeldLedger::Records& records) {
  constexpr size_t kPerMessage = LocalChannel::kMaxMessageBytes / HeldGroups::kMaxRecordBytes / 2;
  for (size_t begin = 0; begin < records.size(); begin += kPerMessage) {
    wire::HelperMessage message;
    wire::HeldGroupNames& names = *message.mutable_held();
    for (size_t i = begin; i < std::min(begin + kPerMessage, records.size()); ++i) {
      *(records[i].released() ? names.add_released() : names.add_held()) = records[i].name();
    }
    if (!link_->Send(message).ok()) return;
  }
}

void ShimSession::Leave() {
  link_->Close();
  for (const auto& [call, repair] : repairs_) {
    if (const std::shared_ptr<JobControl> control = repair.lock()) control->Cancel();
  }
  if (!seat_) return;
  if (subscription_) host_.ledger.Unsubscribe(*subscription_);
  host_.hdfs.SetPlugin(nullptr);
  host_.qfs.SetRelay(nullptr);
  host_.identity.SetDataNode(std::nullopt);
  host_.coordinator.Nudge();
  seat_.unlock();
}

}  // namespace stripeline
