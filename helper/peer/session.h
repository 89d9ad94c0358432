#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "helper/engine/node_work.h"
#include "helper/peer/activity_meter.h"
#include "helper/peer/slots.h"
#include "wire/control_channel.h"
#include "wire/peer.pb.h"

namespace stripeline {

// What all sessions on a node share.
struct SessionHost {
  const Engine& engine;
  Slots& slots;
  Metrics& metrics;
  std::function<bool(const std::string& node)> answers_to;
  Millis stall_timeout;
  const std::atomic<bool>& switched_off;
  uint64_t rank = 0;
  const Slots* gives_way_to = nullptr;  // While any of these is in use, steps here only trickle.
  std::atomic<bool> stopping = false;
};

// A participant's side of one attempt, and of those that resume it: obeys the driver, as peer.proto
// lays down.
class Session {
 public:
  Session(SessionHost& host, ControlChannel channel, std::shared_ptr<Waker> waker);
  ~Session();

  // Returns the connection if the session ended in good order.
  std::optional<Socket> Run(const wire::Prepare& prepare);

 private:
  enum class Phase {
    kPrepared,
    kQueued,
    kAdmitted,
    kOpening,
    kReady,
    kRunning,
    kFinished,
    kSealing,
    kSpent,  // Sealed or failed: only `end` and `keep` are left.
    kKeeping,
    kKept,
    kEnding,
    kEnded,
  };

  // An error from these means that the driver is lost. Failures of the work go to the driver.
  Status Serve(const wire::Prepare& prepare);
  Status FlushLastAnswer();
  Status Prepare(const wire::Prepare& prepare);
  Status CheckSwitch() const;
  Status Listen();
  Status Obey(const wire::DriverMessage& message);
  Status Admit(bool wait);
  Status StartOpening();
  Status OpenForClient();
  Status Start(const wire::Start& start);
  Status Work(Stall& stall);
  Status FinishOpening();
  Status RunSteps(Stall& stall);
  Status Finish();
  Status SealBlocks();
  Status KeepBlocks();
  Status CloseFiles();
  Status SendProgress(const Stall& stall);
  Status Fail(const Error& error, const Blame& blame);

  Status Accept(const wire::Prepare& prepare);
  void MakeWork();
  void DropWork();
  NodeWork::Totals CountTraffic();

  SessionHost& host_;
  ControlChannel channel_;
  const std::shared_ptr<Waker> waker_;
  Phase phase_ = Phase::kPrepared;
  TimePoint last_heard_ = Clock::now();
  Assignment assignment_;
  bool stock_can_do_it_ = false;
  bool may_end_ = false;  // Whether the last message heard was a `start` that allows it.
  uint64_t position_limit_ = 0;
  TimePoint next_trickle_;
  std::optional<Slots::Ticket> ticket_;
  std::optional<NodeWork> work_;
  StagedOutputs kept_;                           // Between two attempts.
  std::vector<std::weak_ptr<void>> open_files_;  // Of every attempt.
  NodeWork::Totals counted_;
  std::optional<ActivityMeter> meter_;  // Once the steps have started.
  NodeWork::Holdups holdups_;

  // Opening waits for stores, so it has a thread of its own while this one keeps in touch.
  std::thread opener_;
  std::atomic<bool> opener_returned_ = false;
  Status opened_;
};

}  // namespace stripeline
