#pragma once

#include <optional>
#include <string>

#include "helper/driver/mishap.h"
#include "wire/connection_pool.h"
#include "wire/control_channel.h"
#include "wire/peer.pb.h"

namespace stripeline {

// The driver's end of the control connection to one node of a plan.
class Participant {
 public:
  Participant(std::string node, std::string address, bool optional, bool stages_blocks);

  void Connect(ConnectionPool& pool, AttemptId attempt);
  // Sends `message` unless the connection is gone. With `answered`, awaited() holds until the
  // answer.
  void Send(const wire::DriverMessage& message, bool answered);
  // Exchanges what is due, heartbeats too, without waiting. Trouble shows in mishap().
  void Poll(Millis stall_timeout);
  void Await(WaitSet& waits) const;

  // After `kept`: forgets the attempt that broke off, and stays connected for the next.
  void Rejoin();
  // Sends `end`. Poll then goes on listening, however long the node is silent.
  void End();
  // Hangs up, recording `why` unless there is an earlier mishap.
  void Drop(const Error& why);
  // Hangs up, or pools the connection if the node has ended its session.
  void Release(ConnectionPool& pool);

  const std::string& node() const { return node_; }
  const std::string& address() const { return address_; }
  bool optional() const { return optional_; }
  bool may_have_staged() const { return stages_blocks_ && told_to_open_; }
  bool connected() const { return channel_.has_value(); }
  bool has_unsent() const { return listens() && !channel_->flushed(); }
  bool ending() const { return ending_; }
  bool awaited() const { return awaited_ && connected(); }
  const std::optional<Mishap>& mishap() const { return mishap_; }

  // The latest of each answer.
  const wire::Admission& admission() const { return admission_; }
  const wire::Ready& ready() const { return ready_; }
  const wire::Progress& progress() const { return progress_; }
  const std::optional<wire::Finished>& finished() const { return finished_; }
  const std::optional<wire::Kept>& kept() const { return kept_; }
  const wire::Sealed& sealed() const { return sealed_; }
  TimePoint last_heard() const { return last_heard_; }
  // When it last walked on, or had a reason of its own not to.
  TimePoint last_advanced() const { return last_advanced_; }

  Mishap ToMishap(const wire::Failure& failure) const;

 private:
  bool listens() const { return connected() && !ended_; }
  Status Exchange(Millis stall_timeout);
  void Record(const wire::ParticipantMessage& message);

  std::string node_;
  std::string address_;
  bool optional_;
  bool stages_blocks_;
  std::optional<ControlChannel> channel_;
  bool awaited_ = false;
  bool told_to_open_ = false;
  bool may_end_ = false;  // Whether the last message sent was a `start` that allows it.
  bool ending_ = false;
  bool ended_ = false;
  TimePoint last_sent_;
  TimePoint last_heard_;
  TimePoint last_advanced_;
  std::optional<Mishap> mishap_;

  wire::Admission admission_;
  wire::Ready ready_;
  wire::Progress progress_;
  std::optional<wire::Finished> finished_;
  std::optional<wire::Kept> kept_;
  wire::Sealed sealed_;
};

}  // namespace stripeline
