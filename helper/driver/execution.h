#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "base/random.h"
#include "helper/driver/execution_report.h"
#include "helper/driver/hedge.h"
#include "helper/driver/job_control.h"
#include "helper/driver/participant.h"
#include "helper/engine/engine.h"
#include "helper/engine/stream_input.h"

namespace stripeline {

// What all executions on a node share.
struct DriverHost {
  ConnectionPool& pool;
  BandwidthCap& receive_cap;
  Millis stall_timeout;
};

struct ExecutionOrder {
  AttemptId attempt;
  Plan plan;            // Valid.
  Addresses addresses;  // Has every node of the plan.
  int priority = 0;
  // How long a silent node may keep a staged block from others. End waits that long for it.
  Millis staging_lease{0};
  // Gets the bytes of each kOrderedStream sink, in order. They are not yet cross-checked.
  std::function<Status(uint32_t label, ByteView bytes)> on_ordered_bytes;
  // If set, it is called five times a second while required steps run, or a client waits.
  // An error stops the attempt.
  std::function<Status(const Activities& activities)> watch;
  std::optional<Tokens> client;          // Set if the plan serves a client, who showed these.
  std::optional<Tokens> writer;          // Set if it archives a client's file.
  std::optional<ChecksumLayout> layout;  // For staged blocks. By default, that of the first read.
  std::optional<uint64_t> fingerprint_seed;  // By default, a fresh one.
  bool stock_can_do_it = false;              // Nodes that are switched off then refuse it.
};

// Drives one attempt at any plan across its nodes, and those that resume it. One thread uses it,
// and every wait is bounded.
class Execution {
 public:
  Execution(const DriverHost& host, ExecutionOrder order, JobControl& control);
  ~Execution() { End(); }

  // Admits the plan on all its nodes or none, and runs it until every block is staged and synced.
  Result<ExecutionReport> Run();
  // For a client, these two stand in for Run. The first opens the plan on all its nodes at once,
  // and returns those that failed or lag far behind the rest. The second needs all required ones.
  Result<std::vector<Mishap>> OpenForClient(Hedge hedge);
  Result<ExecutionReport> RunOpened();
  // Frees the nodes without waiting for their word, which End then collects.
  void Dismiss();
  uint64_t fingerprint_seed() const { return fingerprint_seed_; }

  // Installs the staged blocks. Even on failure, sealed_labels() names those that now are.
  Status Seal();
  std::vector<uint32_t> sealed_labels() const;
  // After Run or Seal failed.
  const Mishap& mishap() const { return mishap_; }

  // After Run failed: frees the nodes, but has the staged blocks kept. Returns an offset that each
  // has reached unless it is whole. With 0, only End is left.
  uint64_t Suspend();
  // After Suspend: the next Run is of `order`, which stages the same blocks from no later than that
  // offset. Their digests will cover them from the start.
  void Resume(ExecutionOrder order);

  // Frees the nodes. When it returns, nothing of this attempt is staged anywhere that answers.
  void End();

 private:
  // One that depends on the time adds that to the waits.
  using Condition = std::function<bool(WaitSet& waits)>;

  void AddParticipants();
  void Prepare();
  Status Admit();
  Hedge::Opening CountOpening() const;
  Status Start();
  bool RequiredStepsRun() const;
  Status AwaitSteps();
  Status AwaitOptionalSteps();
  Result<ExecutionReport> Report();
  TimePoint EndDeadline(const Participant& participant, TimePoint start) const;

  // These keep in touch with every node meanwhile, and fail as soon as a required one does.
  Status AwaitAnswers();
  Status Await(const Condition& condition);
  Status PollParticipants();
  void HeedParticipants(WaitSet& waits, TimePoint doze_end) const;
  Status PollOrderedStreams(WaitSet& waits);
  Status CheckMovement();
  Status Watch();
  void Tell(const wire::DriverMessage& message, bool answered);
  Error Fail(Mishap mishap);

  const DriverHost& host_;
  ExecutionOrder order_;
  JobControl& control_;
  const uint64_t fingerprint_seed_ = order_.fingerprint_seed.value_or(FreshRandom());
  std::list<Participant> participants_;
  std::map<uint32_t, StreamInput> ordered_streams_;
  std::optional<uint64_t> told_limit_;   // Set once the steps have started.
  std::optional<TimePoint> next_watch_;  // Set while there is something to watch.
  bool resumable_ = false;
  bool steps_finished_ = false;
  Mishap mishap_;
};

}  // namespace stripeline
