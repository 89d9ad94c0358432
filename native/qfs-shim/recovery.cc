#include "qfs-shim/recovery.h"

#include <cerrno>

#include "base/log.h"
#include "plan/repair.h"
#include "qfs/saved_name.h"

namespace stripeline::qfs {
namespace {

constexpr Millis kLookupPatience = std::chrono::seconds(10);
// Past its deadline, for the helper to say so itself.
constexpr Millis kResultGrace = std::chrono::seconds(5);

wire::RepairResult Deferred(const std::string& reason, const Error& cause) {
  wire::RepairResult result = FailedRepair(reason, cause.message);
  result.set_outcome(wire::RepairResult::OUTCOME_DEFERRED);
  return result;
}

}  // namespace

Recovery::Recovery(Order order, std::shared_ptr<Link> link, const RelaySettings& settings,
                   Attachment& attachment, std::shared_ptr<Waker> waker)
    : order_(std::move(order)),
      link_(std::move(link)),
      settings_(settings),
      attachment_(attachment),
      inbox_(std::make_shared<Inbox>(std::move(waker))),
      metaserver_({settings.metaserver.host, order_.client_port}, kLookupPatience) {
  metaserver_.CallAsRoot();
}

std::optional<Recovery::Conclusion> Recovery::Run() {
  const wire::RepairResult result = Repair();
  attachment_.held().Note(group_name_, result.outcome());
  if (adopted_) Log(LogLevel::kInfo, "recovered chunk {} of file {}", order_.chunk, order_.file);
  if (adopted_ || link_ended_) return std::nullopt;
  // The helper has counted what it withholds.
  if (result.outcome() == wire::RepairResult::OUTCOME_WITHHELD)
    return Postpone("", result.detail());
  if (result.outcome() != wire::RepairResult::OUTCOME_FAILED)
    return Postpone(result.reason(), result.detail());
  if (IsHeld()) return Postpone("held", "its group has failed a cross-check");
  // Repair does not look if there is no helper, and otherwise its look may be minutes old.
  if (const Status free = CheckNoWriteIsPending(); !free.ok()) {
    return Postpone("write_pending", free.error().message);
  }
  Log(LogLevel::kWarning, "chunk {} of file {} goes to stock recovery ({}): {}", order_.chunk,
      order_.file, result.reason(), result.detail());
  attachment_.Count("repairs.fell_back." + result.reason());
  return Conclusion{Link::Side::kChunkserver, order_.request};
}

Status Recovery::CheckNoWriteIsPending() {
  const std::string path = SavedPath(order_.file, order_.group());
  const Result<std::optional<Attributes>> saved = metaserver_.Find(path);
  if (saved.ok() && saved->has_value()) {
    return MakeError(
        ErrorCode::kBusy,
        "{} holds a write to its group; if the writer has died, run `stripeline commit`", path);
  }
  // A metaserver that wants authentication takes no writes from us either. One that cannot be
  // reached would fail stock recovery too.
  if (saved.ok() || saved.error().code == ErrorCode::kTokenMissing) return {};
  return saved.error().Within("cannot tell whether its group is being written");
}

wire::RepairResult Recovery::Repair() {
  const std::shared_ptr<HelperSession> helper = attachment_.session();
  if (!helper) return FailedRepair("helper_unavailable", "no helper is attached");
  Result<wire::RepairTask> task = order_.ToTask(metaserver_, helper->chunkserver());
  // Only if no write is pending after it was listed are its versions sure to agree.
  if (const Status free = CheckNoWriteIsPending(); !free.ok())
    return Deferred("write_pending", free.error());
  if (!task.ok() && task.error().code == ErrorCode::kBusy)
    return Deferred("outdated", task.error());
  if (!task.ok()) {
    const bool is_sparse = task.error().code == ErrorCode::kInvalidArgument;
    return FailedRepair(is_sparse ? "sparse" : "no_layout", task.error().message);
  }
  group_name_ = Group::NameOf(task->group().pool(), task->group().id());
  chunk_bytes_ = task->group().members(order_.index()).bytes();

  wire::RepairRequest request;
  *request.mutable_task() = *std::move(task);
  request.set_deadline_ms(settings_.repair_deadline.count());
  helper->Submit(order_.chunk, std::move(request), inbox_);
  Await(*helper);
  return result_.value_or(wire::RepairResult());
}

void Recovery::Await(HelperSession& helper) {
  const TimePoint deadline = Clock::now() + settings_.repair_deadline + kResultGrace;
  while (!link_ended_ && (!result_ || awaits_copy_)) {
    WaitSet waits(result_ ? TimePoint::max() : deadline);
    AdvanceFeed(waits);
    for (Inbox::Event& event : inbox_->Take(waits)) Handle(std::move(event));
    if (!result_ && Clock::now() >= deadline) {
      helper.Drop(order_.chunk);
      Handle(FailedRepair("timed_out", "the helper did not finish within repair_deadline"));
    }
  }
  helper.Drop(order_.chunk);
  EndAttempt(MakeError(ErrorCode::kCancelled, "the chunkserver's link has ended"));
}

void Recovery::Handle(Inbox::Event event) {
  const Error abandoned = MakeError(ErrorCode::kNotFound, "the chunkserver's copy has ended");
  if (auto* staged = std::get_if<Inbox::Staged>(&event)) {
    EndAttempt(abandoned);
    if (adopted_ || result_) return;
    Result<Feed> feed = Feed::Open(settings_.listen.host, order_.chunk, chunk_bytes_,
                                   Socket(std::move(staged->stream), "the helper"));
    if (!feed.ok()) return EndAttempt(feed.error());
    feed_ = *std::move(feed);
    handle_ = staged->handle;
  } else if (auto* sealed = std::get_if<Inbox::Sealed>(&event)) {
    if (!feed_ || sealed->handle != handle_) return sealed->answer(abandoned);
    feed_->Release();
    answer_seal_ = std::move(sealed->answer);
  } else if (const auto* released = std::get_if<Inbox::Released>(&event)) {
    if (feed_ && released->handle == handle_ && !feed_->is_released()) EndAttempt(abandoned);
  } else if (auto* result = std::get_if<wire::RepairResult>(&event)) {
    if (!result_) result_ = std::move(*result);
    if (feed_ && !feed_->is_released()) EndAttempt(abandoned);
  } else if (const auto* copied = std::get_if<Inbox::Copied>(&event)) {
    awaits_copy_ = false;
    adopted_ = copied->status >= 0;
    if (adopted_) return EndAttempt({});
    if (!feed_is_offered_) return;  // It answers an earlier attempt.
    EndAttempt(MakeError(ErrorCode::kDisk, "the chunkserver's copy failed with status {}",
                         copied->status));
  } else {
    link_ended_ = true;
  }
}

// The order's number can stand for one copy at a time, so an attempt waits for the last one's end.
void Recovery::AdvanceFeed(WaitSet& waits) {
  if (!feed_) return;
  if (!feed_is_offered_ && !awaits_copy_) {
    feed_is_offered_ = awaits_copy_ = true;
    copying_ = true;
    link_->Inject(Link::Side::kChunkserver,
                  order_.AsCopyFrom({settings_.listen.host, feed_->port()}));
  }
  if (const Status fed = feed_->Advance(waits); !fed.ok()) EndAttempt(fed);
}

void Recovery::EndAttempt(const Status& outcome) {
  if (!outcome.ok() && feed_)
    Log(LogLevel::kDebug, "chunk {}: {}", order_.chunk, outcome.error().message);
  feed_.reset();
  feed_is_offered_ = false;
  if (answer_seal_) std::exchange(answer_seal_, nullptr)(outcome);
}

bool Recovery::Screen(const Message& reply) {
  if (reply.Number(kSequence) != order_.request.Number(kSequence) || !copying_.exchange(false))
    return true;
  const int64_t status = reply.Number(kStatus).value_or(-EINVAL);
  inbox_->Post(Inbox::Copied{status});
  return status >= 0;
}

bool Recovery::IsHeld() {
  HeldNames& held = attachment_.held();
  if (held.empty()) return false;
  if (!group_name_.empty()) return held.Contains(group_name_);
  const auto first = metaserver_.Chunks(order_.file, order_.position - order_.index(), 1);
  if (!first.ok()) return true;
  return !first->empty() &&
         held.Contains(Group::NameOf(std::to_string(order_.file), first->front().id));
}

Recovery::Conclusion Recovery::Postpone(const std::string& reason, const std::string& detail) {
  Log(LogLevel::kWarning, "chunk {} of file {} must wait: {}", order_.chunk, order_.file, detail);
  if (!reason.empty()) attachment_.Count("repairs.failed." + reason);
  return {Link::Side::kMetaserver, AskToOrderAgain(order_.request)};
}

void Recovery::Linger(Millis time) {
  for (const TimePoint end = Clock::now() + time; !link_ended_ && Clock::now() < end;) {
    WaitSet waits(end);
    for (Inbox::Event& event : inbox_->Take(waits)) Handle(std::move(event));
  }
}

}  // namespace stripeline::qfs
