#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "qfs-shim/attachment.h"
#include "qfs-shim/feed.h"
#include "qfs-shim/link.h"
#include "qfs-shim/order.h"

namespace stripeline::qfs {

// One order that the relay has kept back. Unless its link ends, the metaserver gets one answer:
// that of a copy from a pipelined repair, that of stock recovery, or a request to try again.
class Recovery {
 public:
  struct Conclusion {
    Link::Side to;
    Message message;
  };

  Recovery(Order order, std::shared_ptr<Link> link, const RelaySettings& settings,
           Attachment& attachment, std::shared_ptr<Waker> waker);

  // Returns the message that the caller must still send, if any.
  std::optional<Conclusion> Run();
  // After Run. It returns early if the link ends.
  void Linger(Millis time);

  // These are safe on any thread.
  // Whether `reply` may go on to the metaserver.
  bool Screen(const Message& reply);
  void OnLinkEnded() { inbox_->Post(Inbox::LinkEnded{}); }

 private:
  // kBusy while the group is being overwritten.
  Status CheckNoWriteIsPending();
  wire::RepairResult Repair();
  void Await(HelperSession& helper);
  void Handle(Inbox::Event event);
  void AdvanceFeed(WaitSet& waits);
  void EndAttempt(const Status& outcome);
  bool IsHeld();
  Conclusion Postpone(const std::string& reason, const std::string& detail);

  const Order order_;
  const std::shared_ptr<Link> link_;
  const RelaySettings& settings_;
  Attachment& attachment_;
  const std::shared_ptr<Inbox> inbox_;
  Metaserver metaserver_;

  std::string group_name_;
  uint64_t chunk_bytes_ = 0;
  uint64_t handle_ = 0;
  std::optional<Feed> feed_;
  bool feed_is_offered_ = false;
  std::function<void(const Status&)> answer_seal_;
  std::atomic<bool> copying_ = false;  // Whether a reply with the order's number is ours.
  bool awaits_copy_ = false;
  bool adopted_ = false;
  bool link_ended_ = false;
  std::optional<wire::RepairResult> result_;
};

}  // namespace stripeline::qfs
